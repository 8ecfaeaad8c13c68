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
WorkerFactory: TypeAlias = Callable[..., Callable[[Unit], Result]]

# Starts something that workers share, such as a net on a GPU. It is told whether it was given a
# GPU, or None to look for itself. The worker factory of a job that has one gets it as its argument.
ServiceFactory: TypeAlias = Callable[[bool | None], Callable[..., Any]]


@dataclass(frozen=True)
class Placement:
    workers: int | None = None  # cores to use; None for all
    address: str | None = None
    local: bool = False
    services: int | None = None  # actors that workers share; None for one on each GPU

    def __post_init__(self) -> None:
        if self.local and self.address:
            raise ClusterError("--local and --address exclude each other; drop one")
        if self.workers is not None and self.workers < 1:
            raise ClusterError(f"--workers must be at least 1, not {self.workers}")
        if self.services is not None and self.services < 0:
            raise ClusterError(f"--evaluators must be 0 or more, not {self.services}")


@dataclass(frozen=True)
class Job:
    make_worker: WorkerFactory[Any, Any]
    make_service: ServiceFactory | None = None

    def start_alone(self, on_gpu: bool | None = False) -> Callable[[Any], Any]:
        """A worker with a service of its own."""
        return (
            self.make_worker(self.make_service(on_gpu)) if self.make_service else self.make_worker()
        )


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
