"""Runs work on threads of this process. The core releases the GIL, so they run in parallel."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from cluster.pool import Host, Job, Placement, usable_cores


@contextmanager
def local_hosts(job: Job, placement: Placement, units: int) -> Iterator[list[Host]]:
    threads = min(placement.workers or usable_cores(), units)
    with ThreadPoolExecutor(threads) as executor:
        worker = executor.submit(job.start_alone, False if placement.services == 0 else None)
        yield [Host(worker, threads, lambda unit: executor.submit(worker.result(), unit))]
