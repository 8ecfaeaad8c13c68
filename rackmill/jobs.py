"""Runs a worker over a dataset's shards, showing progress."""

from collections.abc import Callable, Collection, Container

from cluster.pool import Job, Placement, Result, ServiceFactory, WorkerFactory
from cluster.runner import run_job
from rackmill.progress import Meter, StatusLine
from schemas.layout import Shard


def run_on_shards(
    action: str,
    factory: WorkerFactory[Shard, Result],
    shards: Collection[Shard],
    *,
    finished: Container[Shard] = (),
    placement: Placement,
    progress: bool,
    service: ServiceFactory | None = None,
    on_result: Callable[[Shard, Result], bool | None] | None = None,
) -> dict[Shard, Result]:
    """Returns the results, unless `on_result` takes them. That returns True to stop early."""
    to_do = [shard for shard in shards if shard not in finished]
    total = sum(shard.games for shard in shards)
    done = total - sum(shard.games for shard in to_do)
    results: dict[Shard, Result] = {}
    waiting = "waiting for workers" + " and evaluators" * bool(service)
    with StatusLine(action, waiting, progress) as line:
        meter = Meter(line, "games", total, done)

        def record(shard: Shard, result: Result) -> bool | None:
            meter.advance(shard.games)
            return (on_result or results.__setitem__)(shard, result)

        run_job(Job(factory, service), to_do, placement, record, meter.start)
    return results
