"""What the stream needs from a problem: rows from a shard, and batches from rows."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Protocol, Self, TypeVar

import torch
from torch import Tensor

from schemas.dataset import Dataset
from schemas.layout import Shard


class Tensors:
    """A dataclass of tensors that share their first axis."""

    weight: Tensor  # 0 for a row that only pads the batch

    def to(self, device: torch.device | str) -> Self:
        onto_accelerator = torch.device(device).type != "cpu"
        return self._map(lambda tensor: tensor.to(device, non_blocking=onto_accelerator))

    def pin_memory(self) -> Self:
        return self._map(Tensor.pin_memory)

    def with_fields(self, **tensors: Tensor) -> Self:
        return type(self)(**vars(self) | tensors)

    def __len__(self) -> int:
        return len(self.weight)

    def __getitem__(self, rows: slice | Tensor) -> Self:
        return self._map(lambda tensor: tensor[rows])

    def _map(self, change: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(**{name: change(tensor) for name, tensor in self._present().items()})

    def _present(self) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in vars(self).items() if tensor is not None}


class GameBatch(Tensors):
    """A batch whose rows each come from one game."""

    game_id: Tensor
    taught: Tensor | None  # the first output of the run's teacher


class Rows(Protocol):
    """A shard's rows before they are collated into a batch, in any compact form."""

    def __len__(self) -> int: ...

    def __getitem__(self, part: slice) -> Self: ...


SomeRows = TypeVar("SomeRows", bound=Rows)
SomeBatch = TypeVar("SomeBatch", bound=GameBatch, covariant=True)


class RowBuilder(Protocol[SomeRows, SomeBatch]):
    """Builds a problem's rows and batches. Several threads call it at once."""

    def training_rows(self, dataset: Dataset, shard: Shard, seed: int, draw: int) -> SomeRows:
        """Gives one row for each game that is not held out, in an order that the seed shuffles.

        `draw` counts the earlier passes over this shard.
        """

    def held_out_rows(self, dataset: Dataset, shard: Shard) -> SomeRows:
        """Gives the rows of the shard's held-out games, which are the same in every run."""

    def padding(self, count: int) -> SomeRows: ...

    def collate(self, parts: Sequence[SomeRows]) -> SomeBatch: ...


class SideStream(Protocol):
    """Further data for each step, such as sim labels, which does not come from the passes."""

    def batches(
        self, steps: Iterable[int], rank: int, ranks: int, threads: int
    ) -> Generator[Tensors, None, None]:
        """Yields this rank's data for each step. It must depend only on the seed and the step."""

    def held_out(self, rows: int) -> Tensors:
        """Returns held-out data that costs about as much to evaluate as `rows` ordinary rows."""
