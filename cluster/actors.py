"""Runs work on Ray actors."""

import math
import os
import random
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import OutOfMemoryError, RayActorError, RayTaskError

from cluster.connection import ray_connection
from cluster.errors import ClusterError
from cluster.pool import Host, Job, Placement

# Each actor is a process with dozens of Ray's threads, and one a core exhausts a big node's
# limit on threads. Beyond this many, actors take more cores each.
MAX_ACTORS_A_NODE = 16
_RESTARTS = 3
_SERVICE_THREADS = 3  # so that one batch arrives while another is worked on


class WorkerActor:
    def __init__(self, factory: Callable[[], Any], environment: Mapping[str, str]) -> None:
        os.environ.update(environment)
        pa.set_cpu_count(1)
        pa.set_io_thread_count(1)
        self._factory = factory
        self._worker: Callable[..., Any] | None = None
        self._lock = threading.Lock()

    def prepare(self) -> None:
        self._get_worker()

    def run(self, *arguments: object) -> object:
        return self._get_worker()(*arguments)

    # Not done in __init__, where Ray would report a plain error as the actor's death.
    def _get_worker(self) -> Callable[..., Any]:
        with self._lock:
            if self._worker is None:
                self._worker = self._factory()
            return self._worker


class SharedService:
    """Sends each call to the next of the service's actors."""

    def __init__(self, actors: list[Any]) -> None:
        self._actors = actors
        self._turn: int | None = None

    def __call__(self, *arguments: object) -> object:
        # Each process starts at a place of its own, so that they do not all move in step.
        self._turn = random.randrange(len(self._actors)) if self._turn is None else self._turn + 1
        return ray.get(self._actors[self._turn % len(self._actors)].run.remote(*arguments))


def _start_with_services(make_worker: Callable[..., Any], services: list[Any]) -> Any:
    """A worker is not ready until the services are, which may have to wait for a GPU."""
    ray.get([service.prepare.remote() for service in services])
    return make_worker(SharedService(services))


def actor_sizes(node_cores: list[int], wanted: int) -> list[int]:
    """The threads of each actor, for `wanted` cores in all.

    Cores beyond those of the nodes become actors of one, which wait for the cluster to grow.
    """
    sizes: list[int] = []
    for cores in sorted(node_cores, reverse=True):
        taken = min(cores, wanted - sum(sizes))
        actors = min(taken, MAX_ACTORS_A_NODE)
        sizes += [(taken + index) // actors for index in range(actors)]
    return sorted(sizes + [1] * (wanted - sum(sizes)), reverse=True)


@contextmanager
def ray_hosts(job: Job, placement: Placement, units: int) -> Iterator[list[Host]]:
    with ray_connection(placement) as (_, environment), ExitStack() as cleanup:

        def start_actor(factory: Callable[[], Any], threads: int, **resources: float) -> Any:
            options = {"max_restarts": _RESTARTS, "max_task_retries": _RESTARTS, **resources}
            actor = ray.remote(max_concurrency=threads, **options)(WorkerActor).remote(
                factory, environment
            )
            cleanup.callback(ray.kill, actor)
            return actor

        nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        wanted = min(placement.workers or sum(nodes), units)
        if wanted == 0:
            raise ClusterError(
                "the cluster has no CPUs yet; say how many to wait for with --workers"
            )

        factory: Callable[[], Any] = job.start_alone
        gpus = int(ray.cluster_resources().get("GPU", 0))
        count = gpus if placement.services is None else placement.services
        if job.make_service and count:
            # They ask for no CPU, since the workers take every one.
            share = 1 / math.ceil(count / gpus) if gpus else 0
            start = partial(job.make_service, gpus > 0)
            services = [
                start_actor(start, _SERVICE_THREADS, num_cpus=0, num_gpus=share)
                for _ in range(count)
            ]
            factory = partial(_start_with_services, job.make_worker, services)
        try:
            yield [
                _host(start_actor(factory, size, num_cpus=size), size)
                for size in actor_sizes(nodes, wanted)
            ]
        except RayTaskError as error:
            cause = error.cause
            while isinstance(cause, RayTaskError):  # a service's error, passed on by a worker
                cause = cause.cause
            raise cause from error


def _host(actor: Any, threads: int) -> Host:
    return Host(
        ready=actor.prepare.remote().future(),
        threads=threads,
        submit=lambda unit: actor.run.remote(unit).future(),
        loss_errors=(RayActorError, OutOfMemoryError),
    )
