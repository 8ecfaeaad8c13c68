"""What the runner needs from a place to run work."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from cluster.errors import ClusterError

Unit = TypeVar("Unit")
Result = TypeVar("Result")

# Called once in each process, so it must pickle. The worker it returns takes one unit a call, on
# several threads at once, and doing a unit twice must be harmless.
WorkerFactory: TypeAlias = Callable[[], Callable[[Unit], Result]]


@dataclass(frozen=True)
class Placement:
    workers: int | None = None  # cores to use; None for all
    address: str | None = None
    local: bool = False

    def __post_init__(self) -> None:
        if self.local and self.address:
            raise ClusterError("--local and --address exclude each other; drop one")
        if self.workers is not None and self.workers < 1:
            raise ClusterError(f"--workers must be at least 1, not {self.workers}")


@dataclass(frozen=True)
class Host:
    """A process that holds a worker."""

    ready: Future[Any]
    threads: int
    submit: Callable[[Any], Future[Any]]
    # What its futures raise once it is gone. A host that has none cannot be lost.
    loss_errors: tuple[type[BaseException], ...] = ()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
