"""Runs work on threads of this process. The core releases the GIL, so they run in parallel."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from cluster.pool import Host, Job, Placement, usable_cores


@contextmanager
def local_hosts(job: Job, placement: Placement, units: int) -> Iterator[list[Host]]:
    threads = min(placement.workers or usable_cores(), units)
    ended = threading.Event()

    def make_service(on_gpu: bool | None) -> Callable[..., Any]:
        assert job.make_service is not None
        service = job.make_service(on_gpu)

        # A thread cannot be killed, but a unit that needs the service can be made to give up.
        def call(*arguments: object) -> Any:
            if ended.is_set():
                raise CancelledError
            return service(*arguments)

        return call

    stoppable = Job(job.make_worker, make_service if job.make_service else None)
    executor, interrupted = ThreadPoolExecutor(threads), False
    try:
        worker = executor.submit(stoppable.start_alone, False if placement.services == 0 else None)
        yield [Host(worker, threads, lambda unit: executor.submit(worker.result(), unit))]
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        ended.set()
        executor.shutdown(wait=not interrupted)
