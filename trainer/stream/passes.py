"""The order in which one dataset's games are trained on, computed from the shards' sizes alone.

A pass (an epoch) shuffles the shards, concatenates their training games, and cuts the result into a
fixed number of equal parts, called lanes. Every batch takes the same number of rows from each lane.
So a batch mixes many shards and does not depend on the number of ranks, and each rank reads only
its own lanes.
"""

import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.errors import RackmillError
from engine.hashing import mixed_key, shuffled_order
from labelers.holdout import Holdout
from schemas.dataset import Dataset
from schemas.documents import publish_document, read_document
from schemas.layout import Shard
from schemas.stores.store import Store

PASS_LOG_VERSION = 2
_POLL_SECONDS = 0.5


def no_games(dataset: Dataset) -> RackmillError:
    cure = (
        "import more"
        if dataset.manifest.is_imported
        else "run rackmill gen, or add --follow to wait"
    )
    return RackmillError(f"{dataset.location} has no games to train on; {cure}")


def _log_name(dataset: Dataset, number: int) -> str:
    return f"passes/{dataset.manifest.identity[:16]}/{number:06d}.json"


def was_begun_by_id(log: Store, dataset: Dataset) -> bool:
    """Whether the log shows that the first pass held out this dataset's games by id."""
    name = _log_name(dataset, 0)
    return log.exists(name) and read_document(
        log, name, PASS_LOG_VERSION, lambda by_content=False, **_: not by_content
    )


class Stretch(NamedTuple):
    """Some consecutive rows of one shard in one pass, or padding if there is no shard."""

    shard: Shard | None
    draw: int  # how many earlier passes had this shard
    start: int
    stop: int


class ShardSet:
    def __init__(self, dataset: Dataset, shards: Sequence[Shard], holdout: Holdout) -> None:
        self.shards = shards
        firsts = np.array([shard.first for shard in shards], np.int64)
        self.first_ids = firsts + dataset.manifest.first_game_id
        self.counts = holdout.training_counts(dataset, shards)
        self.games = int(self.counts.sum())


@dataclass(frozen=True)
class _Shuffle:
    shard_set: ShardSet
    key: int

    @cached_property
    def order(self) -> list[int]:
        return list(shuffled_order(self.key, self.shard_set.first_ids).tolist())

    @cached_property
    def bounds(self) -> list[int]:
        return [0, *self.shard_set.counts[self.order].cumsum().tolist()]


class Passes:
    """An endless series of passes. A depth is a row's position in a lane, counted over all passes.

    The first process to publish a pass's shards in `log` fixes them for every process. Without
    `follow`, all passes use the first pass's shards.
    """

    def __init__(
        self,
        dataset: Dataset,
        holdout: Holdout,
        lanes: int,
        seed: int,
        log: Store | None,
        follow: bool,
    ) -> None:
        self.dataset, self._holdout = dataset, holdout
        self._lanes, self._seed, self._log, self._follow = lanes, seed, log, follow
        self._sets: list[ShardSet] = []
        self._starts = [0]
        self._first_pass: dict[Shard, int] = {}
        self._shuffles: dict[int, _Shuffle] = {}

    def shards_at(self, depth: int) -> ShardSet:
        return self._sets[self._pass_at(depth)]

    def stretches(self, lane: int, start: int, stop: int) -> Iterator[Stretch]:
        """Yields the rows of a lane between two depths."""
        while start < stop:
            number = self._pass_at(start)
            shuffle, shards = self._shuffle(number), self._sets[number].shards
            lane_rows = self._starts[number + 1] - self._starts[number]
            place = lane * lane_rows + start - self._starts[number]
            rows = min(stop, self._starts[number + 1]) - start
            index = bisect_right(shuffle.bounds, place) - 1
            if index == len(shards):
                yield Stretch(None, 0, 0, rows)
            else:
                shard, skipped = shards[shuffle.order[index]], place - shuffle.bounds[index]
                rows = min(rows, shuffle.bounds[index + 1] - place)
                yield Stretch(shard, number - self._first_pass[shard], skipped, skipped + rows)
            start += rows

    def uses(self, depth: int) -> tuple[int, int, float, int]:
        """Returns the number of training games, and a game's fewest, mean and most uses so far."""
        number = self._pass_at(max(depth - 1, 0))
        current = self._sets[number]
        part = (depth - self._starts[number]) / (self._starts[number + 1] - self._starts[number])
        earlier = number - np.array([self._first_pass[shard] for shard in current.shards])
        mean = float(earlier @ current.counts) / current.games + part
        return (
            current.games,
            int(earlier.min()) + (part == 1),
            mean,
            int(earlier.max()) + (part > 0),
        )

    def _pass_at(self, depth: int) -> int:
        while self._starts[-1] <= depth:
            shard_set = self._next_set()
            if not self._sets or shard_set is not self._sets[-1]:
                self._first_pass = (
                    dict.fromkeys(shard_set.shards, len(self._sets)) | self._first_pass
                )
            self._sets.append(shard_set)
            self._starts.append(self._starts[-1] + -(-shard_set.games // self._lanes))
        return bisect_right(self._starts, depth) - 1

    def _shuffle(self, number: int) -> _Shuffle:
        if number not in self._shuffles:
            # Keep the previous pass's shuffle too, since a batch may straddle two passes.
            self._shuffles = {n: s for n, s in self._shuffles.items() if n == number - 1}
            self._shuffles[number] = _Shuffle(self._sets[number], mixed_key(self._seed, number))
        return self._shuffles[number]

    def _next_set(self) -> ShardSet:
        if self._sets and not self._follow:
            return self._sets[-1]
        present = self._wait_for_shards()
        shards = self._agree_on(present.shards) if self._log else present.shards
        if self._sets and shards == self._sets[-1].shards:
            return self._sets[-1]
        return present if shards == present.shards else self._set_of(shards)

    def _set_of(self, shards: Iterable[Shard]) -> ShardSet:
        return ShardSet(self.dataset, list(shards), self._holdout)

    def _wait_for_shards(self) -> ShardSet:
        while (present := self._set_of(self.dataset.shards())).games == 0:
            if not self._follow:
                raise no_games(self.dataset)
            time.sleep(_POLL_SECONDS)
        return present

    def _agree_on(self, present: Sequence[Shard]) -> list[Shard]:
        assert self._log is not None
        name = _log_name(self.dataset, len(self._sets))
        if not self._log.exists(name):
            fields = {
                "first_row": self._starts[-1] * self._lanes,
                "games": _merged(present),
                "by_content": self._holdout.is_by_content(self.dataset),
            }
            publish_document(self._log, name, PASS_LOG_VERSION, fields)
        ranges = read_document(self._log, name, PASS_LOG_VERSION, lambda games, **_: games)
        # List the shards again, since the process that wrote the log may have seen more of them.
        firsts = [first for first, _ in ranges]
        shards = [
            shard
            for shard in self.dataset.shards()
            if (index := bisect_right(firsts, shard.first)) and shard.last <= ranges[index - 1][1]
        ]
        if _merged(shards) != ranges:
            raise RackmillError(
                f"{self.dataset.location} has lost shards that this run trains on; "
                "rackmill gen will make them again"
            )
        return shards


def _merged(shards: Sequence[Shard]) -> list[list[int]]:
    ranges: list[list[int]] = []
    for first, last in shards:
        if ranges and ranges[-1][1] + 1 == first:
            ranges[-1][1] = last
        else:
            ranges.append([first, last])
    return ranges
