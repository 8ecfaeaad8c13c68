"""Hands a job's units to whichever worker thread is free."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from cluster.local import local_hosts
from cluster.pool import Host, Placement, Result, Unit, WorkerFactory


def run_job(
    factory: WorkerFactory[Unit, Result],
    units: Sequence[Unit],
    placement: Placement,
    on_result: Callable[[Unit, Result], None],
    on_start: Callable[[], None] = lambda: None,
) -> None:
    """Do every unit, or raise the first error of any.

    `on_start` is called as the first unit goes out. Both callbacks run on the calling thread.
    """
    if not units:
        return
    if placement.local:
        hosts = local_hosts(factory, placement, len(units))
    else:
        from cluster.actors import ray_hosts  # a local job must not import Ray

        hosts = ray_hosts(factory, placement, len(units))
    with hosts as started:
        _Dispatcher(units, on_result, on_start).run(started)


class _Dispatcher:
    def __init__(
        self,
        units: Sequence[Any],
        on_result: Callable[[Any, Any], None],
        on_start: Callable[[], None],
    ) -> None:
        self._units = units
        self._on_result = on_result
        self._on_start = on_start
        self._sent = 0
        self._finished = 0
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def run(self, hosts: list[Host]) -> None:
        # A host gets work only once it is ready, so one that never starts holds nothing up.
        for host in hosts:
            self._when_done(host.ready, partial(self._start, host))
        while self._finished < len(self._units):
            self._events.get()()

    def _when_done(self, future: Future[Any], handle: Callable[[Any], None]) -> None:
        future.add_done_callback(lambda done: self._events.put(lambda: handle(done.result())))

    def _start(self, host: Host, _: object) -> None:
        if self._sent == 0:
            self._on_start()
        for _thread in range(host.threads):
            self._send(host)

    def _send(self, host: Host) -> None:
        if self._sent < len(self._units):
            unit = self._units[self._sent]
            self._sent += 1
            self._when_done(host.submit(unit), partial(self._finish, host, unit))

    def _finish(self, host: Host, unit: object, result: object) -> None:
        self._send(host)
        self._finished += 1
        self._on_result(unit, result)
