"""Runs a job's units, showing progress."""

from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import replace
from operator import attrgetter
from typing import Any

from cluster.placement import Placement
from cluster.pool import Job
from cluster.runner import run_job
from rackmill.progress import Meter, StatusLine, Tally
from schemas.layout import Shard

# Takes a unit and its result, and returns True to stop the job early.
OnResult = Callable[[Any, Any], bool | None]


def run_units(
    job: Job,
    units: tuple[Iterable[Any], int],
    tally: Tally,
    placement: Placement,
    progress: bool,
    on_result: OnResult,
) -> None:
    """Runs a job with a progress line. `units` is a pair of the units and their count."""
    waiting = "waiting for workers and evaluators" if job.make_service else "waiting for workers"
    with StatusLine(job.name, waiting, progress) as line:
        meter = Meter(line, tally)

        def record(unit: Any, result: Any) -> bool | None:
            stop = on_result(unit, result)
            meter.advance(job.size(unit))
            return stop

        run_job(job, *units, placement, record, meter.start)


def run_on_shards(
    job: Job,
    shards: Collection[Shard],
    placement: Placement,
    progress: bool,
    *,
    finished: Container[Shard] = (),
    on_result: OnResult = lambda *_: None,
) -> None:
    to_do = [shard for shard in shards if shard not in finished]
    total = sum(shard.games for shard in shards)
    tally = Tally("games", total, total - sum(shard.games for shard in to_do))
    job = replace(job, size=attrgetter("games"))
    run_units(job, (to_do, len(to_do)), tally, placement, progress, on_result)
