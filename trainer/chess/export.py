"""A chess net with the interface that `export` writes."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from engine.chess.board import Board
from engine.chess.features import Conditions, board_features
from schemas.chess.model import CHESS_NET
from trainer.export import ExportedNet
from trainer.objective import Net


class ExportedChessNet(ExportedNet):
    def __init__(self, net: Net, heads: Collection[str]) -> None:
        """`heads` are the trained heads. Without `result`, the three results are equally likely."""
        super().__init__()
        self.net, self._has_result = net, "result" in heads
        names = CHESS_NET.outputs if "time" in heads else CHESS_NET.needed_outputs
        self.interface = replace(CHESS_NET, outputs=names)
        self.output_scales = [1, 1, 100][: len(names)]
        self.eval()

    def forward(self, squares: Tensor, context: Tensor, moves: Tensor) -> tuple[Tensor, ...]:
        heads = self.net(squares, context, moves)
        result = heads["result"] if self._has_result else 0 * heads["result"]
        outputs = heads["move"].softmax(1), result.softmax(1), heads["time"].clamp(0, 9).exp() - 1
        return outputs[: len(self.interface.outputs)]

    def sample_inputs(self, rows: int) -> tuple[Tensor, ...]:
        boards = [Board(moves=["e2e4", "e7e5"])]
        while len(boards) < rows:
            boards.append(Board(moves=[*boards[-1].moves, boards[-1].legal_moves[-1]]))
        features, _ = board_features(boards, [Conditions(1500, 1600, 60, 50, 60, 1)] * rows)
        return tuple(map(torch.from_numpy, features))

    def free_axes(self) -> tuple[Any, ...]:
        rows = {0: torch.export.Dim("batch")}
        return rows, rows, rows | {1: torch.export.Dim("moves")}
