"""Which shards a dataset should have.

Each run that asks for a number of games first adds a numbered file to `requests/`. Only one run can
publish each number, so all runs agree on where shards begin and end, with no lock.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.errors import DamageError
from schemas.documents import publish_document, read_document
from schemas.limits import MAX_GAMES
from schemas.stores.store import Store

REQUEST_VERSION = 1


class Shard(NamedTuple):
    """A range of game numbers, both ends included."""

    first: int
    last: int

    @property
    def games(self) -> int:
        return self.last - self.first + 1

    @property
    def file_name(self) -> str:
        return f"{self.first:010d}-{self.last:010d}.parquet"

    def numbers(self) -> NDArray[np.int64]:
        return np.arange(self.first, self.last + 1)

    def __str__(self) -> str:
        return f"the shard of games {self.first:,} to {self.last:,}"

    @classmethod
    def from_file_name(cls, name: str) -> "Shard | None":
        found = re.fullmatch(r"(\d{10})-(\d{10})\.parquet", name)
        return cls(int(found[1]), int(found[2])) if found else None


@dataclass(frozen=True)
class Request:
    games: int
    shard_games: int  # applies only to the games beyond every earlier request

    def __post_init__(self) -> None:
        if not (0 < self.games <= MAX_GAMES and self.shard_games > 0):
            raise ValueError("a count is out of range")


class Layout:
    def __init__(self, store: Store, cure: str = "") -> None:
        self._store, self._cure = store, cure
        self._requests: list[Request] = []
        self._catch_up()

    @property
    def goal(self) -> int:
        """The number of games last asked for."""
        return self._requests[-1].games if self._requests else 0

    @property
    def extent(self) -> int:
        """The most games ever asked for. Shard boundaries are fixed up to there."""
        return max((request.games for request in self._requests), default=0)

    @property
    def was_extended(self) -> bool:
        return any(later.games > earlier.games for earlier, later in pairwise(self._requests))

    @property
    def shard_games(self) -> int | None:
        """The shard size of the request that reaches furthest."""
        furthest = max(self._requests, key=lambda request: request.games, default=None)
        return furthest.shard_games if furthest else None

    def ask_for(self, request: Request) -> None:
        while self.goal != request.games:
            publish_document(self._store, self._next_name(), REQUEST_VERSION, asdict(request))
            self._catch_up()

    def shards(self, games: int) -> Iterator[Shard]:
        """Yields the shards that hold the first `games` games."""
        settled = 0
        for request in self._requests:
            for first in range(settled, min(request.games, games), request.shard_games):
                yield Shard(first, min(first + request.shard_games, request.games) - 1)
            settled = max(settled, request.games)

    def _next_name(self) -> str:
        return f"requests/{len(self._requests):06d}.json"

    def _catch_up(self) -> None:
        while self._store.exists(name := self._next_name()):
            self._requests.append(
                read_document(self._store, name, REQUEST_VERSION, Request, self._cure)
            )


def rebuild_layout(store: Store, shards: Sequence[Shard]) -> None:
    """Replaces the request files with ones that match these shards. The old are set aside."""
    old, goal = store.files_under("requests"), 0
    for name in old:
        with suppress(DamageError):
            goal = read_document(store, name, REQUEST_VERSION, Request).games
    size = max((shard.games for shard in shards), default=0)
    requests: list[Request] = []
    for shard in shards:
        settled = requests[-1].games if requests else 0
        if shard.first > settled:
            requests.append(
                Request(shard.first, requests[-1].shard_games if requests else shard.games)
            )
        if shard.first >= settled:
            if requests and requests[-1].shard_games == shard.games and shard.first == settled:
                requests.pop()
            requests.append(Request(shard.last + 1, shard.games))
    if requests and goal > requests[-1].games:
        requests.append(Request(goal, size))
    store.set_aside(old)
    layout = Layout(store)
    for request in requests:
        layout.ask_for(request)
