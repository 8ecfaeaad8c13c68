"""The Ray actor that holds a worker or a service."""

import os
import pickle
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.metrics import Counter, Gauge

from cluster.failures import errors_as_text
from cluster.nodes import Admission
from engine.move_clock import charge_elsewhere


class WorkerActor:
    """Runs a worker. It builds it lazily, since Ray reports an error in __init__ as a crash."""

    def __init__(self, job_name: str, admission: Admission, factory: bytes, folder: str) -> None:
        # Use the driver's working directory, if this node has it, so that relative paths work.
        with suppress(OSError):
            os.chdir(folder)
        # The factory stays pickled until the version check, as another version might not load it.
        self._admission, self._factory = admission, factory
        self._worker: Callable[..., Any] | None = None
        self._lock = threading.Lock()
        self._tags = {"job": job_name, "actor": str(os.getpid())}
        self._total = Counter("rackmill_done", "Games or positions finished.", tuple(self._tags))
        self._rate = Gauge("rackmill_rate", "Games or positions a second.", tuple(self._tags))
        self._done, self._started = 0, 0.0
        pa.set_cpu_count(1)
        pa.set_io_thread_count(1)

    def prepare(self) -> None:
        with errors_as_text(RayError):
            self._get_worker()

    def run(self, unit: object, size: int) -> object:
        with errors_as_text(RayError):
            result = self._get_worker()(unit)
        with self._lock:
            self._done += size
            self._total.inc(max(size, 1), self._tags)
            self._rate.set(self._done / (time.monotonic() - self._started), self._tags)
        return result

    def serve(self, *arguments: object) -> object:
        with errors_as_text(RayError):
            return self._get_worker()(*arguments)

    def _get_worker(self) -> Callable[..., Any]:
        with self._lock:
            if self._worker is None:
                self._admission.enter()
                self._worker = pickle.loads(self._factory)()
                self._started = time.monotonic()
            return self._worker


class SharedService:
    """Sends calls to the service's actors, round-robin."""

    def __init__(self, actors: list[Any]) -> None:
        self._actors = actors
        # Each process starts at a random actor, so that they do not all call the same one at once.
        self._turn = random.randrange(len(actors))

    def __call__(self, *arguments: object) -> object:
        charge_elsewhere(None)  # the actor's time is not known here
        self._turn += 1
        return ray.get(self._actors[self._turn % len(self._actors)].serve.remote(*arguments))


def start_with_services(make_worker: Callable[..., Any], services: list[Any]) -> Any:
    """Makes a worker once the services are ready, which may mean waiting for a GPU."""
    ray.get([service.prepare.remote() for service in services])
    return make_worker(SharedService(services))


def own_error(error: BaseException) -> BaseException:
    """Returns the original exception, without the RayTaskError that each actor wraps it in."""
    while isinstance(error, RayTaskError):
        error = error.cause
    return error
