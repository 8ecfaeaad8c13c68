"""Macondo's CNN on two ranks. Kill it at any time: the same command resumes it.

python cnn.py GAMES STEPS PAIRS BLOCKS CHANNELS    # the original has 10 blocks of 96
"""

import sys

import torch
from torch import nn

import rackmill


def convolution(inputs, outputs):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs))


class Cnn(nn.Module):
    def __init__(self, blocks, width):
        super().__init__()
        self.stem = convolution(85, width)
        pairs = ([convolution(width, width) for _ in range(2)] for _ in range(blocks))
        self.blocks = nn.ModuleList(nn.Sequential(a, nn.ReLU(), b) for a, b in pairs)
        self.heads = nn.Sequential(nn.Linear(width + 72, 128), nn.ReLU(), nn.Linear(128, 4))

    def forward(self, board, scalars):
        squares = self.stem(board).relu()
        for block in self.blocks:
            squares = (squares + block(squares)).relu()
        heads = self.heads(torch.cat([squares.mean(dim=(2, 3)), scalars], dim=1))
        return {"wdl": heads[:, :3], "spread": heads[:, 3]}


games, steps, pairs, *size = map(int, sys.argv[1:])
rackmill.generate("games", games, seed=1)
rackmill.train("games", "cnn", model=Cnn(*size), steps=steps, workers=2, checkpoint_seconds=2)
rackmill.export("cnn", "cnn.onnx", model=Cnn(*size))
print(rackmill.match("net:cnn.onnx,top=8", "hasty", pairs))
