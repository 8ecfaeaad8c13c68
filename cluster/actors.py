"""Runs work on Ray actors."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import OutOfMemoryError, RayActorError, RayTaskError

from cluster.connection import ray_connection
from cluster.errors import ClusterError
from cluster.pool import Host, Placement, WorkerFactory

# Each actor is a process with dozens of Ray's threads, and one a core exhausts a big node's
# limit on threads. Beyond this many, actors take more cores each.
MAX_ACTORS_A_NODE = 16
_RESTARTS = 3


class WorkerActor:
    def __init__(self, factory: WorkerFactory[Any, Any], environment: Mapping[str, str]) -> None:
        os.environ.update(environment)
        pa.set_cpu_count(1)
        pa.set_io_thread_count(1)
        self._factory = factory
        self._worker: Callable[[Any], Any] | None = None
        self._lock = threading.Lock()

    def prepare(self) -> None:
        self._get_worker()

    def run(self, unit: object) -> object:
        return self._get_worker()(unit)

    # Not done in __init__, where Ray would report a plain error as the actor's death.
    def _get_worker(self) -> Callable[[Any], Any]:
        with self._lock:
            if self._worker is None:
                self._worker = self._factory()
            return self._worker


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
def ray_hosts(
    factory: WorkerFactory[Any, Any], placement: Placement, units: int
) -> Iterator[list[Host]]:
    with ray_connection(placement) as (_, environment):
        nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        wanted = min(placement.workers or sum(nodes), units)
        if wanted == 0:
            raise ClusterError(
                "the cluster has no CPUs yet; say how many to wait for with --workers"
            )
        sizes = actor_sizes(nodes, wanted)
        actor_class = ray.remote(max_restarts=_RESTARTS, max_task_retries=_RESTARTS)(WorkerActor)
        actors = [
            actor_class.options(num_cpus=size, max_concurrency=size).remote(factory, environment)
            for size in sizes
        ]
        try:
            yield [_host(actor, size) for actor, size in zip(actors, sizes, strict=True)]
        except RayTaskError as error:
            raise error.cause from error
        finally:
            for actor in actors:
                ray.kill(actor)


def _host(actor: Any, threads: int) -> Host:
    return Host(
        ready=actor.prepare.remote().future(),
        threads=threads,
        submit=lambda unit: actor.run.remote(unit).future(),
        loss_errors=(RayActorError, OutOfMemoryError),
    )
