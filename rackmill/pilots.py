"""Estimates a job's time, size and cost from a pilot: a short run of it on this machine."""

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
from rackmill.progress import StatusLine, say
from schemas.model import Arrays
from schemas.parquet import TableFormat

_FEWEST_UNITS, _FEWEST_SECONDS = 2, 1.0
_UNIT_SHARE = 1 / 4  # of the pilot's time
_CALL_SHARE = 1 / 200  # of the pilot's time, for one call of a net
_FEW_ROWS, _SKIPPED_CALLS = 10, 20
_MOST_GROWTH = 8  # from one unit's size to the next, since a few rows say little about the rate


@dataclass(frozen=True, kw_only=True)
class Estimate:
    hours: float
    bytes: int
    cost: float | None  # None without a price
    cores: int
    rate_a_core: float  # games or positions per second on one core
    pilot: int  # how many games or positions the pilot did
    uncertainty: float  # half the 95% interval of `hours`, as a share, from the pilot's scatter


class Ration:
    """Keeps a pilot short by running a slow net on only some of each batch's rows.

    Once the pilot's time is up, a very slow net also skips most batches. `seconds_saved` estimates
    the time skipped, which is added back to the pilot's timing.
    """

    def __init__(self, options: PriceOptions) -> None:
        self._seconds_a_call, self._seconds_a_row = _CALL_SHARE * options.pilot_seconds, 0.0
        self._deadline = time.perf_counter() + options.pilot_seconds
        self._rows_a_call, self._calls_to_skip = 1, 0
        self._latest: dict[object, Arrays] = {}  # answers, by the shapes of a row
        self.seconds_saved: list[float] = []

    def judge(self, net: Callable[[Arrays], Arrays], rows: Arrays) -> Arrays:
        """Runs `net` on the first few rows, or none, and repeats its last outputs for the rest."""
        wanted, shapes = len(rows[0]), tuple(array.shape[1:] for array in rows)
        is_warm = shapes in self._latest  # a first call may compile the net
        if is_warm and self._calls_to_skip > 0:
            taken, answers = 0, self._latest[shapes]
            self._calls_to_skip -= 1
        else:
            taken, started = min(self._rows_a_call, wanted), time.perf_counter()
            answers = self._latest[shapes] = net([array[:taken] for array in rows])
            self._seconds_a_row = (time.perf_counter() - started) / taken
            self._rows_a_call = math.ceil(self._seconds_a_call / self._seconds_a_row)
            is_late = started > self._deadline and self._rows_a_call <= _FEW_ROWS
            self._calls_to_skip = _SKIPPED_CALLS if is_warm and is_late else 0
        self.seconds_saved.append((wanted - taken) * self._seconds_a_row)
        return [array[np.arange(wanted) % len(array)] for array in answers]


def estimate(
    work: Callable[[Any], pa.Table],
    unit_of: Callable[[int, int], Any],
    table_format: TableFormat,
    file_rows: int,
    total: int,
    options: PriceOptions,
    ration: Ration,
) -> Estimate:
    """Times a pilot and scales it up. It uses every core, since cores slow each other down.

    `unit_of` makes a unit of work from its first row's number and its size.
    """
    threads, done = options.workers or usable_cores(), list[tuple[pa.Table, float]]()
    pilot_seconds = max(options.pilot_seconds, _FEWEST_SECONDS)
    placement = Placement(workers=threads, local=True)
    line = StatusLine("plan", "starting", options.progress)

    def timed(unit: Any) -> None:
        started = time.perf_counter()
        table_format.encode(rows := work(unit), {})
        # Recorded here, not in on_result, so that slow units still running at the end count too.
        done.append((rows, time.perf_counter() - started))

    def seconds_left() -> float:
        return placement.started + pilot_seconds - time.time()

    def units() -> Iterator[Any]:
        """Yields units that grow from one row, since a row may take a millisecond or a minute."""
        first = 0
        while True:
            rows, seconds = done[-1] if done else ((), 1.0)
            fitting = len(rows) / seconds * min(_UNIT_SHARE * pilot_seconds, seconds_left())
            size = max(min(int(fitting), _MOST_GROWTH * len(rows), file_rows), 1)
            yield unit_of(first, size)
            first += size

    def is_over(*_: object) -> bool:
        share = min(1 - seconds_left() / pilot_seconds, 1)
        line.update(f"{share:.0%} of the pilot", share)
        return seconds_left() <= 0 and len(done) >= _FEWEST_UNITS

    say(
        f"plan: a pilot of {pilot_seconds:g} s on {threads} core{'s' if threads > 1 else ''}",
        options.progress,
    )
    with line:
        work(unit_of(0, 1))  # untimed, since it loads tables and may compile a net
        ration.seconds_saved.clear()
        run_job(Job("plan", lambda: timed), units(), 2**62, placement, is_over)
    rows, cores = pa.concat_tables(table for table, _ in done), options.cores or threads
    sizes, timings = np.array([(len(table), seconds) for table, seconds in done]).T
    timings *= 1 + sum(ration.seconds_saved) / timings.sum()
    rate = float(sizes.sum() / timings.sum())
    scatter = np.std(timings - sizes / rate, ddof=1) / timings.mean()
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
        uncertainty=float(1.96 * scatter / len(timings) ** 0.5),
    )
