"""Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere."""

import sys
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple, Self

from rich.console import Console
from rich.progress import BarColumn, Progress as Bar, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LINES = 15


def say(message: str, shown: bool = True) -> None:
    if shown:
        print(message, file=sys.stderr, flush=True)


class StatusLine:
    """Repeats the latest status on a timer, so that a long silence never looks like a hang."""

    def __init__(self, action: str, text: str, shown: bool) -> None:
        self._action, self._text, self._shown = action, text, shown
        self._stopped = threading.Event()
        self._last_said = time.monotonic()
        self._bar = Bar(
            TextColumn(action),
            TimeElapsedColumn(),
            BarColumn(bar_width=12),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(text, total=1)

    def __enter__(self) -> Self:
        # A terminal has room for one bar, so a job in the background prints lines.
        in_front = threading.current_thread() is threading.main_thread()
        if self._shown and in_front and sys.stderr.isatty():
            self._bar.start()
        elif self._shown:
            threading.Thread(target=self._print_lines, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        if self._bar.live.is_started:
            self._bar.stop()

    def update(self, text: str, share_done: float, is_news: bool = False) -> None:
        self._text = text
        self._last_said = time.monotonic() if is_news else self._last_said
        self._bar.update(self._task, completed=share_done, description=text)
        say(f"{self._action}: {text}", self._shown and is_news)

    def _print_lines(self) -> None:
        while not self._stopped.wait(1):
            if time.monotonic() - self._last_said >= _SECONDS_BETWEEN_LINES:
                self._last_said = time.monotonic()
                say(f"{self._action}: {self._text}")


class Tally(NamedTuple):
    noun: str
    total: int
    done: int = 0
    note: Callable[[], str] | None = None  # returns extra text for the end of the line


class Meter:
    """Counts work. The rate runs from `start`, which leaves out the workers' start-up."""

    def __init__(self, line: StatusLine, tally: Tally) -> None:
        self._line, self._noun, self._total = line, tally.noun, tally.total
        self._note = tally.note
        self._done = self._done_at_start = tally.done
        self._started = time.monotonic()

    def start(self) -> None:
        self._started = time.monotonic()
        self.advance(0)

    def advance(self, count: int) -> None:
        self._done += count
        text = f"{self._done:,} of {self._total:,} {self._noun}"
        if self._done > self._done_at_start:
            elapsed = time.monotonic() - self._started
            rate = (self._done - self._done_at_start) / elapsed
            left = (self._total - self._done) / rate
            timing = f"ETA {_clock(left)}" if left else f"took {_clock(elapsed)}"
            text += f", {rate:,.{0 if rate >= 10 else 2}f} {self._noun}/s, {timing}"
        if self._note and (note := self._note()):
            text += f", {note}"
        self._line.update(text, self._done / self._total, is_news=self._done == self._total)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
