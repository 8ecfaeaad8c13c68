"""Hands a job's units to whichever worker thread is free, and retries those that fail."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from cluster.failures import failures_kept
from cluster.local import local_pool
from cluster.placement import Placement
from cluster.pool import Host, HostLostError, Job, Pool
from engine.errors import InputError, RackmillError, StorageError, StoreUnreachableError
from workers.nets.torch_model import usable_gpus

STALL_SECONDS = 60.0
REFRESH_SECONDS = 1.0
MAX_FAILURES = 6


def run_job(
    job: Job,
    units: Iterable[Any],
    count: int,
    placement: Placement,
    on_result: Callable[[Any, Any], bool | None],
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Runs `count` units, drawn lazily from `units`. `on_result` returns True to stop early.

    `on_start` is called just before the first unit is sent. Both callbacks run on the calling
    thread. `units` may yield None to say that no unit is ready until more results arrive.
    """
    if count == 0:
        return
    placement.check_time()
    _check_evaluators(job, placement)
    opened: AbstractContextManager[Pool]
    if placement.local:
        opened = local_pool(job, placement)
    else:
        from cluster.on_ray.pool import ray_pool  # a local job must not import Ray

        opened = ray_pool(job, placement)
    with failures_kept(job.writes_to or job.home), opened as pool:
        Dispatcher(units, count, placement, on_result, on_start).run(pool)


def _check_evaluators(job: Job, placement: Placement) -> None:
    if placement.evaluators and not job.make_service:
        raise InputError(
            "--evaluators is for ONNX and .pt2 nets, and this job has none; leave it out"
        )
    if placement.local and (placement.evaluators or 0) > 1:
        raise InputError("--local has one evaluator; leave out --evaluators, or --local")


def is_on_cluster(placement: Placement) -> bool:
    """Says whether other machines may do the work, so that this one need not have torch."""
    if placement.local:
        return False
    from cluster.on_ray.connection import cluster_address

    return cluster_address(placement) != "local"


def staying_connected(placement: Placement) -> AbstractContextManager[object]:
    """Keeps one Ray connection open for several jobs, whether they run in turn or at once."""
    if placement.local:
        return nullcontext()
    from cluster.on_ray.connection import ray_connection

    return ray_connection(placement)


def gpus_at(placement: Placement) -> int:
    """Returns the number of GPUs that a job uses by default."""
    if placement.local:
        return usable_gpus() if find_spec("torch") else 0
    from cluster.on_ray.capacity import usual_gpus
    from cluster.on_ray.connection import ray_connection

    with ray_connection(placement) as connection:
        return usual_gpus(connection.embedded)


@contextmanager
def keeping_gpus(count: int, placement: Placement) -> Iterator[None]:
    """Stops the autoscaler from removing GPU nodes between jobs. It needs an open connection."""
    if not (count and is_on_cluster(placement)):
        yield
        return
    from cluster.on_ray.leases import Claim, leased

    with leased(Claim(0, is_trainer=True, gpus=count)):
        yield


@dataclass(eq=False)
class _Task:
    unit: Any
    sent_at: float = 0
    failures: int = 0
    lost_at: float = -math.inf
    done: bool = False


@dataclass
class _Load:
    units: int = 0
    heard_at: float = 0  # when it last answered, or was given work while it had none


class Dispatcher:
    """Sends units to hosts. Each thread of a ready host is a slot for one unit."""

    def __init__(
        self,
        units: Iterable[Any],
        count: int,
        placement: Placement,
        on_result: Callable[[Any, Any], bool | None],
        on_start: Callable[[], None],
    ) -> None:
        self._fresh, self._left, self._placement = iter(units), count, placement
        self._on_result = on_result
        self._on_start: Callable[[], None] | None = on_start
        self._failed: deque[_Task] = deque()
        self._running: dict[_Task, None] = {}  # oldest first
        self._idle_slots: list[Host] = []
        self._hosts: dict[Host, _Load] = {}
        self._failed_starts: Counter[str] = Counter()
        self._slowest = 0.0
        self._longest_silence = 2 * STALL_SECONDS
        self._had_hosts_at, self._first_sent_at = time.monotonic(), math.inf
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def run(self, pool: Pool) -> None:
        refresh_at = 0.0
        while self._left:
            if time.monotonic() >= refresh_at:
                self._look_around(pool)
                refresh_at = time.monotonic() + REFRESH_SECONDS
            with suppress(Empty):
                self._events.get(timeout=REFRESH_SECONDS)()
            while self._left and self._idle_slots and (task := self._next_task()):
                self._send(self._idle_slots.pop(), task)

    def _look_around(self, pool: Pool) -> None:
        self._placement.check_time()
        if self._hosts:
            self._had_hosts_at = time.monotonic()
        self._placement.check_wait(self._had_hosts_at, "worker")
        # A host gets work only once it is ready, so one that never starts holds nothing up.
        for host in pool.refresh(self._left):
            self._when_done(host.ready, self._welcome, host)
        if self._slowest and self._events.empty():
            self._kill_stalled()
        elif not self._slowest and any(host.kill for host in self._hosts):
            # Until a unit finishes we cannot tell slow from hung, so only a long timeout applies.
            self._placement.check_wait(self._first_sent_at + 10 * STALL_SECONDS, "result")

    def _kill_stalled(self) -> None:
        since = time.monotonic() - max(self._longest_silence, 10 * self._slowest)
        stalled = [
            h.kill for h, load in self._hosts.items() if load.units and load.heard_at < since
        ]
        for kill in filter(None, stalled):
            kill()
        if any(stalled):
            self._longest_silence *= 2  # in case the unit was only slow

    def _next_task(self) -> _Task | None:
        while self._failed:
            if not (task := self._failed.popleft()).done:
                return task
        if (fresh := next(self._fresh, None)) is not None:
            return _Task(fresh)
        # With nothing else to do, send the oldest overdue unit to a second host as well.
        oldest = next(iter(self._running), None)
        since = time.monotonic() - max(STALL_SECONDS, 3 * self._slowest)
        return oldest if oldest and oldest.sent_at < since and self._idle_slots[-1].kill else None

    def _when_done(self, future: Future[Any], handle: Callable[..., None], *about: object) -> None:
        future.add_done_callback(lambda _: self._events.put(lambda: handle(future, *about)))

    def _welcome(self, ready: Future[Any], host: Host) -> None:
        if error := ready.exception():
            self._failed_starts[host.name] += 1
            failures = self._failed_starts[host.name] if host.kill else MAX_FAILURES
            _give_up_if_hopeless(f"starting {host.name}", failures, error)
            return host.kill() if host.kill else None
        del self._failed_starts[host.name]
        self._hosts[host] = _Load()
        self._idle_slots += [host] * host.threads
        if self._on_start:
            self._on_start()
            self._on_start, self._first_sent_at = None, time.monotonic()
        return None

    def _send(self, host: Host, task: _Task) -> None:
        self._running.pop(task, None)
        self._running[task], task.sent_at = None, time.monotonic()
        load = self._hosts[host]
        load.heard_at = load.heard_at if load.units else task.sent_at
        load.units += 1
        self._when_done(host.submit(task.unit), self._finish, host, task)

    def _finish(self, answer: Future[Any], host: Host, task: _Task) -> None:
        error = answer.exception()
        if isinstance(error, HostLostError) and host in self._hosts:
            del self._hosts[host]
            self._idle_slots = [slot for slot in self._idle_slots if slot is not host]
        if load := self._hosts.get(host):
            load.units, load.heard_at = load.units - 1, time.monotonic()
            self._idle_slots.append(host)
        if task.done:
            return
        self._running.pop(task, None)
        if error:
            # A dead node's hosts may lose the same unit in quick succession. Count that once.
            if not isinstance(error, HostLostError):
                task.failures += 1
            elif time.monotonic() - task.lost_at > STALL_SECONDS / 6:
                task.failures, task.lost_at = task.failures + 1, time.monotonic()
            _give_up_if_hopeless(str(task.unit), task.failures, error)
            self._failed.append(task)
            return
        task.done = True
        self._slowest = max(self._slowest, time.monotonic() - task.sent_at)
        self._left = 0 if self._on_result(task.unit, answer.result()) else self._left - 1


def _give_up_if_hopeless(what: str, failures: int, error: BaseException) -> None:
    is_mistake = isinstance(error, RackmillError)
    if is_mistake and not isinstance(error, StoreUnreachableError):
        raise error
    if failures >= MAX_FAILURES:
        cause = str(error) if isinstance(error, HostLostError | StorageError) else repr(error)
        raise RackmillError(f"{what} keeps failing: {cause}") from error
