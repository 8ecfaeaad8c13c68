"""Keeps actors on a Ray cluster's free cores, as nodes come and go."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cluster.nodes import Admission, admission
from cluster.on_ray.actors import WorkerActor, own_error, start_with_services
from cluster.on_ray.capacity import cores_for_jobs, live_nodes, usual_gpus
from cluster.on_ray.connection import RayConnection, ray_connection
from cluster.on_ray.internals import free_resources_by_node, when_placed
from cluster.on_ray.leases import Claim, Lease, leased
from cluster.placement import Placement
from cluster.pool import Host, HostLostError, Job, Pool

# Each actor is a process with dozens of Ray's threads, so one actor per core would exceed a big
# node's thread limit. On a node with more cores than this, each actor takes several.
MAX_ACTORS_A_NODE = 16
_SERVICE_THREADS = 3  # so that one batch arrives while another is worked on
_CORES_AN_EVALUATOR = 16
_SECONDS_TO_BE_PLACED = 90  # after this, assume that another job has taken the cores


def actor_sizes(node_cores: int, wanted: int) -> list[int]:
    """Splits `wanted` of a node's cores among actors, and returns each actor's threads."""
    size = max(math.ceil(node_cores / MAX_ACTORS_A_NODE), 1)
    return [min(size, wanted - taken) for taken in range(0, wanted, size)]


@contextmanager
def ray_pool(job: Job, placement: Placement) -> Iterator[Pool]:
    with (
        ray_connection(placement) as connection,
        admission(
            connection.environment, None if connection.embedded else job.writes_to
        ) as node_check,
        leased(Claim(0, is_trainer=False)) if connection.shared else nullcontext() as lease,
    ):
        pool = _RayPool(job, placement, connection, node_check, lease)
        try:
            yield pool
        finally:
            pool.close()


@dataclass(eq=False)
class _PoolMember:
    """An actor and the cores that it holds."""

    actor: Any
    name: str
    node: str
    threads: int
    placed: Future[Any]
    started_at: float
    lost: bool = False

    def kill(self) -> None:
        self.lost = True
        ray.kill(self.actor)

    def watch(self, reference: Any) -> Future[Any]:
        """Wraps a Ray reference in a Future, in which Ray's own errors become HostLostError."""
        answer: Future[Any] = Future()

        def settle(finished: Future[Any]) -> None:
            if (error := finished.exception()) is None:
                return answer.set_result(finished.result())
            if isinstance(error := own_error(error), RayError):
                self.lost = True
                error = HostLostError(" ".join(str(error).split())[-400:])
            return answer.set_exception(error)

        reference.future().add_done_callback(settle)
        return answer


class _RayPool:
    def __init__(
        self,
        job: Job,
        placement: Placement,
        connection: RayConnection,
        node_check: Admission,
        lease: Lease | None,
    ) -> None:
        self._job, self._placement, self._connection = job, placement, connection
        self._node_check, self._lease = ray.put(node_check), lease
        self._actor_class = ray.remote(WorkerActor)
        self._members: list[_PoolMember] = []
        self._most_cores, self._may_add_nodes = placement.workers or math.inf, True
        self._services = self._start_services()
        factory: Callable[[], Any] = job.start_alone
        if self._services:
            factory = partial(start_with_services, job.make_worker, self._services)
        self._factory = ray.put(cloudpickle.dumps(factory))

    def refresh(self, units_left: int) -> list[Host]:
        self._connection.check_head()
        nodes, wanted = live_nodes(), int(min(self._most_cores, units_left))
        given_up = time.monotonic() - _SECONDS_TO_BE_PLACED
        for member in list(self._members):
            is_stuck = not member.placed.done() and member.started_at < given_up
            if member.lost or member.node not in nodes or is_stuck:
                self._remove(member)
        if self._lease:
            self._lease.claim = Claim(wanted, False, self._may_add_nodes)
            self._give_way(wanted, self._lease.share)
            wanted = min(wanted, self._lease.share)
        if wanted <= self._held():
            return []

        hosts, available = [], free_resources_by_node()
        for node, resources in sorted(nodes.items(), key=lambda item: item[1].get("GPU", 0)):
            here = [member for member in self._members if member.node == node]
            coming = sum(member.threads for member in here if not member.placed.done())
            free = int(available.get(node, {}).get("CPU", 0)) - coming
            cores = cores_for_jobs(resources)
            taken = min(free, cores - sum(member.threads for member in here), wanted - self._held())
            sizes = [1] * taken if self._job.holds_gil else actor_sizes(cores, taken)
            hosts += [self._start(node, size) for size in sizes]
        return hosts

    def close(self) -> None:
        if self._connection.has_head():  # without one, Ray's calls wait for a minute
            for actor in [member.actor for member in self._members] + self._services:
                ray.kill(actor)

    def _held(self) -> int:
        return sum(member.threads for member in self._members)

    def _remove(self, member: _PoolMember) -> None:
        self._members.remove(member)
        member.kill()

    def _give_way(self, wanted: int, share: int) -> None:
        """Kills actors beyond the job's share, unless the share covers all that it still wants."""
        while share < min(wanted, self._held()):
            self._remove(self._members[-1])

    def _start(self, node: str, threads: int) -> Host:
        actor = self._actor_class.options(
            num_cpus=threads,
            max_concurrency=threads,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
        ).remote(self._job.name, self._node_check, self._factory, str(Path.cwd()))
        names = (f"actor {n} on node {node[:8]}" for n in range(len(self._members) + 1))
        name = next(name for name in names if all(member.name != name for member in self._members))
        placed = when_placed(actor).future()
        member = _PoolMember(actor, name, node, threads, placed, time.monotonic())
        self._members.append(member)
        return Host(
            name=name,
            ready=member.watch(actor.prepare.remote()),
            threads=threads,
            submit=lambda unit: member.watch(actor.run.remote(unit, self._job.size(unit))),
            kill=lambda: None if member.lost else member.kill(),
        )

    def _start_services(self) -> list[Any]:
        if not self._job.make_service:
            return []
        gpus = usual_gpus(self._connection.embedded)
        usual = gpus if self._job.wants_gpus else 0
        count = usual if self._placement.evaluators is None else int(self._placement.evaluators)
        if gpus and count and not self._placement.workers:
            # The GPUs are the bottleneck, and their own nodes have enough cores to feed them.
            self._most_cores, self._may_add_nodes = _CORES_AN_EVALUATOR * count, False
        start = cloudpickle.dumps(partial(self._job.make_service, gpus > 0))
        return [
            self._actor_class.options(
                num_cpus=0,  # the workers take all the cores
                num_gpus=1 / math.ceil(count / gpus) if gpus else 0,
                max_concurrency=_SERVICE_THREADS,
                max_restarts=-1,
                max_task_retries=3,
            ).remote(self._job.name, self._node_check, start, str(Path.cwd()))
            for _ in range(count)
        ]
