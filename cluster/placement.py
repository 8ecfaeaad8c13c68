"""Where a job runs, and for how long."""

import math
import operator
import os
import time
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event
from typing import TypedDict

from cluster.errors import ClusterError, TimeUpError

# Set by a thread whose jobs another may call off.
cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Where(TypedDict, total=False):
    """The keyword arguments that every job takes."""

    workers: int | None
    address: str | None
    local: bool
    max_hours: float | None
    wait_minutes: float


@dataclass(frozen=True)
class Placement:
    workers: int | None = None  # cores to use; None for all
    address: str | None = None
    local: bool = False
    max_hours: float | None = None
    wait_minutes: float = 20  # for a first worker, or for another once all are lost
    services: int | None = None  # actors that workers share; None for one on each GPU
    started: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        if self.local and self.address:
            raise ClusterError("--local and --address exclude each other; drop one")
        check_count("workers", self.workers, 1)
        check_count("evaluators", self.services, 0)
        for name, value in (("max-hours", self.max_hours), ("wait-minutes", self.wait_minutes)):
            if value is not None and not value > 0:
                raise ClusterError(f"--{name} must be above 0, not {value}")

    @property
    def deadline(self) -> float:
        return self.started + 3600 * (self.max_hours or math.inf)

    def check_time(self) -> None:
        if (cancelled := cancellation.get()) and cancelled.is_set():
            raise ClusterError("the job was called off")
        if time.time() >= self.deadline:
            raise TimeUpError

    def check_wait(self, since: float, wanted: str) -> None:
        """`since` is from time.monotonic."""
        if time.monotonic() - since > 60 * self.wait_minutes:
            raise ClusterError(
                f"the cluster gave no {wanted} in {self.wait_minutes:g} minutes; see `ray status`, "
                "or raise --wait-minutes"
            )


def check_count(name: str, value: int | None, lowest: int) -> None:
    try:
        if value is not None and operator.index(value) < lowest:
            raise ClusterError(f"--{name} must be at least {lowest}, not {value}")
    except TypeError:
        raise ClusterError(f"{name} must be a whole number, not {value!r}") from None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
