"""Prices a job by doing a little of it on this machine."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from cluster.placement import Placement, usable_cores
from cluster.pool import Job
from cluster.runner import run_job
from rackmill.options import PriceOptions
from rackmill.progress import say
from schemas.parquet import TableFormat

_FEWEST_UNITS = 4


@dataclass(frozen=True, kw_only=True)
class Estimate:
    hours: float
    bytes: int
    cost: float | None  # None without a price
    cores: int
    rate_a_core: float  # games or positions per second on one core
    pilot: int  # how many games or positions the pilot did
    uncertainty: float  # half the 95% interval of `hours`, as a share, from the pilot's scatter


def estimate(
    work: Callable[[Any], pa.Table],
    units: Iterator[Any],
    table_format: TableFormat,
    file_rows: int,
    total: int,
    options: PriceOptions,
) -> Estimate:
    """Times a pilot and scales it up. It uses every core, since cores slow each other down."""
    placement = Placement(workers=options.workers, local=True)
    threads, timings, tables = options.workers or usable_cores(), [], []
    say(f"plan: a pilot of {options.pilot_seconds:g} s on {threads} cores", options.progress)

    def timed(unit: Any) -> None:
        started = time.perf_counter()
        table_format.encode(rows := work(unit), {})
        # Noted here, so that the slow units still running at the end count too.
        timings.append(time.perf_counter() - started)
        tables.append(rows)

    def is_over(*_: object) -> bool:
        return (
            time.time() - placement.started >= options.pilot_seconds
            and len(tables) >= _FEWEST_UNITS
        )

    run_job(Job("plan", lambda: timed), units, 2**62, placement, is_over)
    rows, cores = pa.concat_tables(tables), options.cores or threads
    rate = len(rows) / sum(timings)
    hours = total / rate / cores / 3600

    # Separate each file's fixed overhead from the size per row, or few rows would overstate it.
    whole = rows[: max(file_rows, 2)]
    half, full = (len(table_format.encode(whole[:n], {})) for n in (len(whole) // 2, len(whole)))
    a_row = (full - half) / (len(whole) - len(whole) // 2)
    a_file = full - a_row * len(whole)
    return Estimate(
        hours=hours,
        bytes=round(total * a_row + math.ceil(total / file_rows) * a_file),
        cost=None if options.price is None else hours * options.price,
        cores=cores,
        rate_a_core=rate,
        pilot=len(rows),
        uncertainty=float(1.96 * np.std(timings, ddof=1) / np.mean(timings) / len(timings) ** 0.5),
    )
