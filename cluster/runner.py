"""Hands a job's units to whichever worker thread is free."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from cluster.errors import ClusterError
from cluster.local import local_hosts
from cluster.pool import Host, Job, Placement, Unit

STALL_SECONDS = 60


def run_job(
    job: Job,
    units: Sequence[Unit],
    placement: Placement,
    on_result: Callable[[Unit, Any], bool | None],
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Do every unit, or raise the first error of any. `on_result` returns True to stop early.

    `on_start` is called as the first unit goes out. Both callbacks run on the calling thread.
    """
    if not units:
        return
    if placement.local:
        hosts = local_hosts(job, placement, len(units))
    else:
        from cluster.actors import ray_hosts  # a local job must not import Ray

        hosts = ray_hosts(job, placement, len(units))
    with hosts as started:
        _Dispatcher(units, on_result, on_start).run(started)


class _Dispatcher:
    """Units are known by their index. Each thread of a ready host is a slot for one."""

    def __init__(
        self,
        units: Sequence[Any],
        on_result: Callable[[Any, Any], bool | None],
        on_start: Callable[[], None],
    ) -> None:
        self._units, self._on_result, self._on_start = units, on_result, on_start
        self._waiting = deque(range(len(units)))
        self._sent_at: dict[int, float] = {}  # of the unfinished ones, oldest first
        self._idle_slots: list[Host] = []
        self._hosts: set[Host] = set()
        self._started = False
        self._slowest = 0.0
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def run(self, hosts: list[Host]) -> None:
        self._hosts = set(hosts)
        # A host gets work only once it is ready, so one that never starts holds nothing up.
        for host in hosts:
            self._when_done(host, host.ready, partial(self._add_slots, host))
        while self._waiting or self._sent_at:
            with suppress(Empty):
                self._events.get(timeout=1)()
            while self._idle_slots and (index := self._next_unit()) is not None:
                self._send(self._idle_slots.pop(), index)

    def _next_unit(self) -> int | None:
        if self._waiting:
            return self._waiting.popleft()
        # An actor whose node is gone waits for another for ever, so its units are sent again.
        index, sent_at = next(iter(self._sent_at.items()), (None, math.inf))
        overdue = time.monotonic() - sent_at > max(STALL_SECONDS, 3 * self._slowest)
        return index if overdue and self._idle_slots[-1].loss_errors else None

    def _when_done(
        self, host: Host, future: Future[Any], handle: Callable[[Any], None], index: int = -1
    ) -> None:
        def settle() -> None:
            if isinstance(error := future.exception(), host.loss_errors):
                self._drop(host, index, error)
            else:
                handle(future.result())

        future.add_done_callback(lambda _: self._events.put(settle))

    def _add_slots(self, host: Host, _: object) -> None:
        if not self._started:
            self._started = True
            self._on_start()
        self._idle_slots += [host] * host.threads

    def _send(self, host: Host, index: int) -> None:
        self._sent_at.pop(index, None)
        self._sent_at[index] = time.monotonic()
        finish = partial(self._finish, host, index)
        self._when_done(host, host.submit(self._units[index]), finish, index)

    def _finish(self, host: Host, index: int, result: object) -> None:
        self._idle_slots.append(host)
        if (sent_at := self._sent_at.pop(index, None)) is not None:
            self._slowest = max(self._slowest, time.monotonic() - sent_at)
            if self._on_result(self._units[index], result):
                self._waiting.clear()
                self._sent_at.clear()

    def _drop(self, host: Host, index: int, error: BaseException) -> None:
        self._hosts.discard(host)
        if not self._hosts:
            raise ClusterError(f"every worker was lost: {str(error).splitlines()[0]}")
        self._idle_slots = [slot for slot in self._idle_slots if slot is not host]
        if self._sent_at.pop(index, None) is not None:
            self._waiting.appendleft(index)
