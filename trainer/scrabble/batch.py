"""A batch of rows. It is copied to the device packed, and unpacked there."""

from dataclasses import dataclass

import torch
from torch import Tensor

from engine.scrabble.features import InputShape
from engine.scrabble.position import BOARD_SIZE, SQUARES
from trainer.stream.rows import GameBatch


def unpack_board(packed: Tensor, scalars: int, dtype: torch.dtype) -> Tensor:
    shifts = torch.arange(8, dtype=torch.uint8, device=packed.device)
    bits = (packed.unsqueeze(-1) >> shifts & 1).flatten(2)
    by_square = bits[..., : InputShape.of_scalars(scalars).planes].to(dtype)
    return torch.unflatten(by_square.transpose(1, 2), 2, (BOARD_SIZE, BOARD_SIZE))


@dataclass(frozen=True, kw_only=True)
class Batch(GameBatch):
    """Each tensor has a row for each position. See `docs/network.md` and `docs/labels.md`."""

    planes: Tensor  # packed; see board()
    scalars: Tensor
    wdl: Tensor  # 0 for a loss, 1 for a draw, 2 for a win
    spread: Tensor
    opp_bingo: Tensor
    opp_score: Tensor
    squares: Tensor  # packed; see placements()
    weight: Tensor  # the weight of the row's phase, or 0 for padding
    game_id: Tensor
    turn: Tensor
    transposed: Tensor
    summaries: Tensor | None = None  # for a teacher that is a native net
    taught: Tensor | None = None

    def board(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Unpacks the planes to [rows, planes, 15, 15], each 0 or 1."""
        return unpack_board(self.planes, self.scalars.shape[1], dtype)

    def placements(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Returns [rows, 4, 225], each 0 or 1: opp_next, self_next, opp_win and self_win."""
        # The maps are wide enough for the padding index, 255, which the slice then drops.
        maps = self.squares.new_zeros((*self.squares.shape[:2], 256), dtype=dtype)
        return maps.scatter(2, self.squares.long(), 1)[..., :SQUARES]
