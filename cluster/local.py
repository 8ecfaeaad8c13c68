"""Runs work on threads of this process. The core releases the GIL, so they run in parallel."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from cluster.pool import Host, Placement, WorkerFactory, usable_cores


@contextmanager
def local_hosts(
    factory: WorkerFactory[Any, Any], placement: Placement, units: int
) -> Iterator[list[Host]]:
    threads = min(placement.workers or usable_cores(), units)
    with ThreadPoolExecutor(threads) as executor:
        worker = executor.submit(factory)
        yield [Host(worker, threads, lambda unit: executor.submit(worker.result(), unit))]
