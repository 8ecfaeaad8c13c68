"""The interface between the runner and a pool of workers, on Ray or on local threads."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

# Makes a worker. It is called once in each process, so it must be picklable. The worker does one
# unit per call, is called from several threads at once, and must be idempotent.
WorkerFactory: TypeAlias = Callable[..., Callable[[Any], Any]]

# Starts something that workers share, such as a net on a GPU. Its argument says whether it has a
# GPU, or is None if it should detect that. The service is passed to the job's worker factory.
ServiceFactory: TypeAlias = Callable[[bool | None], Callable[..., Any]]


@dataclass(frozen=True)
class Job:
    name: str
    make_worker: WorkerFactory
    make_service: ServiceFactory | None = None
    writes_to: str | None = None  # where workers write; every node must be able to reach it
    home: str | None = None  # where the driver stores the results, if workers do not write
    size: Callable[[Any], int] = len  # gives a unit's size, in games or positions
    holds_gil: bool = False  # whether its work is in Python, and so needs a process for each core
    wants_gpus: bool = True  # whether its service runs on GPUs when --evaluators is not given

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
