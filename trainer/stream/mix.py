"""Which rows of which datasets make up each step's batch."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from engine.errors import RackmillError
from labelers.holdout import Holdout
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from schemas.stores.store import Store
from trainer.stream.passes import Passes, Stretch

# With up to this many ranks, only the shards at the boundaries of lanes are read twice.
MAX_LANES = 16


@dataclass(frozen=True, kw_only=True)
class DatasetUse:
    """How many times a run has used each training game of a dataset: the fewest, mean and most."""

    path: str
    games: int
    fewest: int
    mean: float
    most: int


def check_same_assets(first: Dataset, other: ShardFolder, roles: Sequence[str]) -> None:
    if first.manifest.game != other.manifest.game:
        raise RackmillError(f"{first.location} and {other.location} are of different games")
    for role in roles:
        ours, theirs = first.manifest.assets[role], other.manifest.assets[role]
        if theirs.identity != ours.identity:
            raise RackmillError(
                f"{first.location} and {other.location} differ in their {role} "
                f"({ours.name} and {theirs.name}); a net is trained for one"
            )


def check_compatible(datasets: Sequence[Dataset], asset_roles: Sequence[str]) -> None:
    for dataset in datasets:
        dataset.check_has_results()
    for other in datasets[1:]:
        check_same_assets(datasets[0], other, asset_roles)
    if len({dataset.manifest.identity for dataset in datasets}) < len(datasets):
        raise RackmillError("two of the datasets hold the same games; name one, with a weight")


def lanes_for(batch_size: int) -> int:
    return math.gcd(batch_size, MAX_LANES)


def pass_rows(games: Sequence[int], batch_size: int) -> list[int]:
    """Returns each dataset's rows per pass, padded so that all lanes are equally long."""
    lanes = lanes_for(batch_size)
    return [math.ceil(count / lanes) * lanes for count in games]


class Mix:
    """Mixes datasets by weight, or by default in proportion to their training games."""

    def __init__(
        self,
        datasets: Sequence[Dataset],
        weights: Sequence[float] | None,
        *,
        holdout: Holdout,
        batch_size: int,
        seed: int,
        log: Store | None,
        follow: bool,
    ) -> None:
        self.holdout, self._lanes = holdout, lanes_for(batch_size)
        self._lane_rows = batch_size // self._lanes
        self.sources = [
            Passes(dataset, holdout, self._lanes, seed, log, follow) for dataset in datasets
        ]
        rows = pass_rows([source.shards_at(0).games for source in self.sources], batch_size)
        self.steps_per_pass = sum(rows) / batch_size
        self._weights = [Fraction(weight) for weight in weights or rows]

    def depths(self, step: int) -> list[int]:
        """Returns how far along its lanes each dataset is when this step begins."""
        rows, weight_left, depths = step * self._lane_rows, sum(self._weights), []
        for weight in self._weights:
            depths.append(math.floor(rows * weight / weight_left))
            rows -= depths[-1]
            weight_left -= weight
        return depths

    def stretches(self, step: int, first: int, end: int) -> Iterator[tuple[int, int, Stretch]]:
        """Yields rows `first` to `end` - 1 of the step's batch, as (lane, dataset, stretch)."""
        spans = list(zip(self.depths(step), self.depths(step + 1), strict=True))
        row = 0
        for lane in range(self._lanes):
            for index, (start, stop) in enumerate(spans):
                low, high = max(first - row, 0), min(end - row, stop - start)
                for stretch in self.sources[index].stretches(lane, start + low, start + high):
                    yield lane, index, stretch
                row += stop - start

    def uses(self, steps: int) -> list[DatasetUse]:
        uses = []
        for source, depth in zip(self.sources, self.depths(steps), strict=True):
            games, fewest, mean, most = source.uses(depth)
            path = source.dataset.location
            uses.append(DatasetUse(path=path, games=games, fewest=fewest, mean=mean, most=most))
        return uses
