"""Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from datetime import timedelta
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

_SECONDS_BETWEEN_LINES = 15


def say(message: str, shown: bool = True) -> None:
    if shown:
        print(message, file=sys.stderr, flush=True)


class Progress:
    """The rate counts from `start`, so that it leaves out the time that workers take to come up."""

    def __init__(self, action: str, noun: str, total: int, done: int, shown: bool) -> None:
        self._action, self._noun, self._total, self._shown = action, noun, total, shown
        self._done = self._done_at_start = done
        self._started = self._last_line = time.monotonic()
        self._bar = Bar(
            TextColumn(action),
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            disable=not (shown and sys.stderr.isatty()),
        )
        self._task = self._bar.add_task("waiting for workers", total=total, completed=done)

    def __enter__(self) -> "Progress":
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _: BaseException | None, __: TracebackType | None
    ) -> None:
        if not self._bar.disable:
            self._bar.stop()
        if kind is None and self._done > self._done_at_start:
            say(f"{self._action}: {self._status()}", self._shown)

    def start(self) -> None:
        self._started = time.monotonic()
        self._bar.update(self._task, description=self._status())

    def advance(self, count: int) -> None:
        self._done += count
        self._bar.update(self._task, completed=self._done, description=self._status())
        due = time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES
        if due and self._bar.disable and self._done < self._total:
            self._last_line = time.monotonic()
            say(f"{self._action}: {self._status()}", self._shown)

    def _status(self) -> str:
        status = f"{self._done:,} of {self._total:,} {self._noun}"
        if self._done == self._done_at_start:
            return status
        elapsed = time.monotonic() - self._started
        rate = (self._done - self._done_at_start) / elapsed
        left = (self._total - self._done) / rate
        timing = f"ETA {_clock(left)}" if left else f"took {_clock(elapsed)}"
        return f"{status}, {rate:,.0f} {self._noun}/s, {timing}"


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
