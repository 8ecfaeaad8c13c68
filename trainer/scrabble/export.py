"""The transformer with Macondo's interface, as `export` writes it."""

import numpy as np
import torch
from torch import Tensor

from engine.scrabble.features import InputShape
from engine.scrabble.native import core
from engine.scrabble.position import BOARD_SIZE
from schemas.scrabble.model import TRANSFORMER
from trainer.checkpoints import Checkpoint
from trainer.export import ExportedNet
from trainer.learner import to_tensors
from trainer.scrabble.batch import unpack_board
from trainer.scrabble.network import ValueNet
from trainer.scrabble.shapes import NetShape


class ExportedTransformer(ExportedNet):
    interface = TRANSFORMER
    output_scales = (1, 1, 1, core.MAX_OPP_SCORE)

    def __init__(self, checkpoint: Checkpoint, byte_board: bool = False) -> None:
        super().__init__()
        shape = NetShape(**checkpoint.record.plan.shape)
        self._inputs, self._byte_board = InputShape(shape.letters), byte_board
        self.net = ValueNet(shape)
        self.net.load_state_dict(to_tensors(checkpoint.net))
        self.eval()

    def forward(self, board: Tensor, scalars: Tensor) -> tuple[Tensor, ...]:
        outputs = self.net(board.to(scalars.dtype), scalars)
        chances = outputs.wdl.softmax(dim=1)
        return (
            chances[:, 2] - chances[:, 0],
            outputs.spread.tanh(),
            outputs.opp_bingo.sigmoid(),
            outputs.opp_score * core.MAX_OPP_SCORE,
        )

    def sample_inputs(self, rows: int) -> tuple[Tensor, ...]:
        shape, random = self._inputs, torch.Generator().manual_seed(rows)
        board = torch.rand(rows, shape.planes, BOARD_SIZE, BOARD_SIZE, generator=random) < 0.3
        scalars = torch.rand(rows, shape.scalars, generator=random)
        return board.to(torch.uint8 if self._byte_board else torch.float32), scalars

    def pack(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        board, scalars = inputs
        by_square = board.flatten(2).transpose(1, 2).numpy()
        return torch.tensor(np.packbits(by_square, axis=2, bitorder="little")).contiguous(), scalars

    def unpack(self, packed: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        planes, scalars = packed
        return unpack_board(planes, scalars.shape[1], scalars.dtype), scalars
