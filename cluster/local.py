"""Runs work on threads of this process. The core releases the GIL, so they run in parallel."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from cluster.placement import Placement, usable_cores
from cluster.pool import Host, Job, Pool


@dataclass
class FixedPool:
    hosts: list[Host]

    def refresh(self, units_left: int) -> list[Host]:
        new, self.hosts = self.hosts, []
        return new


@contextmanager
def local_pool(job: Job, placement: Placement) -> Iterator[Pool]:
    threads = int(placement.workers or usable_cores())
    ended = threading.Event()

    def make_service(on_gpu: bool | None) -> Callable[..., Any]:
        assert job.make_service is not None
        service = job.make_service(on_gpu)

        # A thread cannot be killed, so a unit is cancelled at its next call to the service.
        def call(*arguments: object) -> Any:
            if ended.is_set():
                raise CancelledError
            return service(*arguments)

        return call

    stoppable = replace(job, make_service=make_service if job.make_service else None)
    executor, interrupted = ThreadPoolExecutor(threads), False
    try:
        worker = executor.submit(
            stoppable.start_alone, False if placement.evaluators == 0 else None
        )
        host = Host("the worker", worker, threads, lambda u: executor.submit(worker.result(), u))
        yield FixedPool([host])
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        ended.set()
        executor.shutdown(wait=not interrupted)
