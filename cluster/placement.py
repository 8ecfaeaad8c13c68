"""Where a job runs, and for how long."""

import math
import os
import time
from contextvars import ContextVar
from dataclasses import field
from threading import Event

from engine.errors import InputError, RackmillError, TimeLimitError
from engine.options import Options, count, option

MAX_WORKERS = 100_000

# A thread stores an Event here, which another thread can set to cancel its jobs.
cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Where(Options):
    """The options that every job on the cluster takes."""

    workers: int | None = count(
        "Cores to use. Default: all that the cluster can get.", most=MAX_WORKERS
    )
    address: str | None = option("The Ray cluster to run on.", metavar="HOST:PORT")
    local: bool = option("Run on this machine, without Ray.", False)
    max_hours: float | None = option("Then stop, keep the work, and exit with 3.")
    wait_minutes: float = option("For the cluster to have room. Default: 20.", 20)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.local and self.address:
            raise InputError("--local and --address exclude each other; drop one")
        for name, value in (("max-hours", self.max_hours), ("wait-minutes", self.wait_minutes)):
            if value is not None and not value > 0:
                raise InputError(f"--{name} must be above 0, not {value}")


class Placement(Where):
    """Where a job runs, and its start time, from which --max-hours counts."""

    evaluators: int | None = None  # the number of shared net actors; None for one on each GPU
    started: float = field(default_factory=time.time)

    @property
    def deadline(self) -> float:
        return self.started + 3600 * (self.max_hours or math.inf)

    def check_time(self) -> None:
        if (cancelled := cancellation.get()) and cancelled.is_set():
            raise RackmillError("the job was called off")
        if time.time() >= self.deadline:
            raise TimeLimitError

    def check_wait(self, since: float, wanted: str) -> None:
        """Raises if --wait-minutes have passed since `since`, a reading of time.monotonic."""
        if time.monotonic() - since > 60 * self.wait_minutes:
            raise RackmillError(
                f"the cluster gave no {wanted} in {self.wait_minutes:g} minutes; see `ray status`, "
                "or raise --wait-minutes"
            )


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
