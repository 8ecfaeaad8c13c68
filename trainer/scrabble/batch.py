"""A batch of rows, which travels packed and is expanded on the device."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor

from engine.scrabble.features import InputShape
from engine.scrabble.position import BOARD_SIZE, SQUARES


def unpack_board(packed: Tensor, scalars: int, dtype: torch.dtype) -> Tensor:
    shifts = torch.arange(8, dtype=torch.uint8, device=packed.device)
    bits = (packed.unsqueeze(-1) >> shifts & 1).flatten(2)
    by_square = bits[..., : InputShape.of_scalars(scalars).planes].to(dtype)
    return torch.unflatten(by_square.transpose(1, 2), 2, (BOARD_SIZE, BOARD_SIZE))


class Tensors:
    """A dataclass of tensors that share their first axis."""

    weight: Tensor

    def to(self, device: torch.device | str) -> Self:
        onto_accelerator = torch.device(device).type != "cpu"
        return self._map(lambda tensor: tensor.to(device, non_blocking=onto_accelerator))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: slice | Tensor) -> Self:
        return self._map(lambda tensor: tensor[rows])

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(**{name: change(tensor) for name, tensor in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class Batch(Tensors):
    """Each tensor has a row for each position. `docs/network.md` defines inputs and targets."""

    planes: Tensor  # packed; see board()
    scalars: Tensor
    wdl: Tensor  # 0 for a loss, 1 for a draw, 2 for a win
    spread: Tensor
    opp_bingo: Tensor
    opp_score: Tensor
    squares: Tensor  # packed; see placements()
    weight: Tensor  # 1, or 0 for a row that only pads the batch
    game_id: Tensor
    turn: Tensor
    transposed: Tensor

    def board(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """[rows, planes, 15, 15], each 0 or 1."""
        return unpack_board(self.planes, self.scalars.shape[1], dtype)

    def placements(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """[rows, 4, 225], each 0 or 1: opp_next, self_next, opp_win and self_win."""
        # Wide enough for the padding, which then falls off the end.
        maps = self.squares.new_zeros((*self.squares.shape[:2], 256), dtype=dtype)
        return maps.scatter(2, self.squares.long(), 1)[..., :SQUARES]


def to_batch(fields: Mapping[str, NDArray[Any]]) -> Batch:
    return Batch(**{name: torch.from_numpy(array) for name, array in fields.items()})
