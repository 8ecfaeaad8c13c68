"""Runs a worker over a dataset's shards, showing progress."""

from collections.abc import Collection, Container

from cluster.pool import Placement, Result, WorkerFactory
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
) -> dict[Shard, Result]:
    """Returns the results that are not None."""
    to_do = [shard for shard in shards if shard not in finished]
    total = sum(shard.games for shard in shards)
    done = total - sum(shard.games for shard in to_do)
    results: dict[Shard, Result] = {}
    with StatusLine(action, "waiting for workers", progress) as line:
        meter = Meter(line, "games", total, done)

        def record(shard: Shard, result: Result) -> None:
            meter.advance(shard.games)
            if result is not None:
                results[shard] = result

        run_job(factory, to_do, placement, record, meter.start)
    return results
