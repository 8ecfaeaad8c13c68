"""A net that reads the board, with Macondo's interface, as `export` writes it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from engine.scrabble.features import InputShape
from engine.scrabble.native import core
from engine.scrabble.position import BOARD_SIZE
from schemas.scrabble.model import TRANSFORMER
from trainer.export import ExportedNet
from trainer.objective import Net
from trainer.scrabble.batch import unpack_board

_OPTIONAL_OUTPUTS = {"opp_bingo_prob": "opp_bingo", "opp_score": "opp_score"}  # and their heads


class ExportedBoardNet(ExportedNet):
    def __init__(self, net: Net, heads: Collection[str], letters: int, byte_board: bool) -> None:
        """Outputs only the trained `heads`. Play needs a spread, so an untrained one is 0."""
        super().__init__()
        self._inputs, self._byte_board = InputShape(letters), byte_board
        self.net, self._has_spread = net, "spread" in heads
        names = [n for n in TRANSFORMER.outputs if _OPTIONAL_OUTPUTS.get(n) in (None, *heads)]
        self.interface = replace(TRANSFORMER, outputs=names)
        self.output_scales = [core.MAX_OPP_SCORE if name == "opp_score" else 1 for name in names]
        self.eval()

    def forward(self, board: Tensor, scalars: Tensor) -> tuple[Tensor, ...]:
        heads = self.net.at_play(board.to(scalars.dtype), scalars)
        chances = heads["wdl"].softmax(dim=1)
        value = chances[:, 2] - chances[:, 0]
        outputs = [value, heads["spread"].tanh() if self._has_spread else 0 * value]
        if "opp_bingo_prob" in self.interface.outputs:
            outputs.append(heads["opp_bingo"].sigmoid())
        if "opp_score" in self.interface.outputs:
            outputs.append(heads["opp_score"] * core.MAX_OPP_SCORE)
        return tuple(outputs)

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
