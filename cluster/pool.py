"""What the runner needs from a place to run work."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

# Called once in each process, so it must pickle. The worker it returns takes one unit a call, on
# several threads at once, and doing a unit twice must be harmless.
WorkerFactory: TypeAlias = Callable[..., Callable[[Any], Any]]

# Starts something that workers share, such as a net on a GPU. It is told whether it was given a
# GPU, or None to look for itself. The worker factory of a job that has one gets it as its argument.
ServiceFactory: TypeAlias = Callable[[bool | None], Callable[..., Any]]


@dataclass(frozen=True)
class Job:
    name: str
    make_worker: WorkerFactory
    make_service: ServiceFactory | None = None
    writes_to: str | None = None  # a location that workers must see as the driver does
    home: str | None = None  # where the driver alone keeps the work, if workers do not write
    size: Callable[[Any], int] = len  # gives a unit's size, in games or positions
    holds_gil: bool = False  # its work is in Python, so threads of one process would take turns
    wants_gpus: bool = True  # for its service, unless --evaluators says otherwise

    def start_alone(self, on_gpu: bool | None = False) -> Callable[[Any], Any]:
        """Makes a worker, with a service of its own if the job needs one."""
        return (
            self.make_worker(self.make_service(on_gpu)) if self.make_service else self.make_worker()
        )


@dataclass(frozen=True, eq=False)
class Host:
    """A process that holds a worker."""

    name: str  # a replacement host takes the same name
    ready: Future[Any]
    threads: int
    submit: Callable[[Any], Future[Any]]
    # Fails all of the host's futures with HostLostError. None means that it cannot be lost.
    kill: Callable[[], None] | None = None


class HostLostError(Exception):
    """What a host's futures raise once it is gone."""


class Pool(Protocol):
    def refresh(self, units_left: int) -> list[Host]:
        """Returns the hosts started since the last call. It is called about once a second."""
