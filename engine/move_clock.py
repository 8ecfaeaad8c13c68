"""Measures the CPU time that each side of a match spends on its moves.

A match plays each shard inside `timing_moves()`, and a game's code adds its times to
`running_clock()`. Other jobs have no clock and no overhead. A game that never adds reports no
times.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

Answer = TypeVar("Answer")

_running: ContextVar["MoveClock | None"] = ContextVar("running_clock", default=None)
_elsewhere: ContextVar[list[float] | None] = ContextVar("seconds_elsewhere", default=None)


class TimeUsed(NamedTuple):
    seconds: float | None  # None if some of the work could not be measured
    moves: int


@dataclass
class MoveClock:
    # Threads only append, so they need no lock.
    _charges: tuple[list[TimeUsed], list[TimeUsed]] = field(default_factory=lambda: ([], []))

    def add(self, side: int, seconds: float | None, moves: int) -> None:
        self._charges[side].append(TimeUsed(seconds, moves))

    def call(self, side: int, moves: int, work: Callable[..., Answer], *arguments: Any) -> Answer:
        """Calls `work` on this thread, and charges its time to a side."""
        token, started = _elsewhere.set(elsewhere := list[float]()), time.thread_time()
        try:
            return work(*arguments)
        finally:
            seconds = time.thread_time() - started + sum(elsewhere)
            self.add(side, None if math.isnan(seconds) else seconds, moves)
            _elsewhere.reset(token)

    def totals(self) -> list[TimeUsed]:
        return [_total(charges) for charges in self._charges]


@contextmanager
def timing_moves() -> Iterator[MoveClock]:
    token = _running.set(clock := MoveClock())
    try:
        yield clock
    finally:
        _running.reset(token)


def running_clock() -> MoveClock | None:
    return _running.get()


def charge_elsewhere(seconds: float | None) -> None:
    """Adds time spent outside this thread, as in a child process, to the call being timed.

    Pass None if the time cannot be measured, as on a GPU. The side's time is then unknown.
    """
    if (elsewhere := _elsewhere.get()) is not None:
        elsewhere.append(math.nan if seconds is None else seconds)


@contextmanager
def uncharged() -> Iterator[None]:
    """Excludes the enclosed work, such as loading a model, from the call being timed."""
    token, started = _elsewhere.set(None), time.thread_time()
    try:
        yield
    finally:
        _elsewhere.reset(token)
        charge_elsewhere(started - time.thread_time())


def seconds_a_move(shards: Iterable[TimeUsed]) -> float | None:
    """Returns the mean seconds per move in the measured shards, or None if there are none."""
    seconds, moves = _total([each for each in shards if each.seconds is not None])
    return seconds / moves if seconds and moves else None


def _total(parts: list[TimeUsed]) -> TimeUsed:
    known = [part.seconds for part in parts if part.seconds is not None]
    seconds = sum(known) if len(known) == len(parts) else None
    return TimeUsed(seconds, sum(part.moves for part in parts))
