"""Times a little real training, to price a run."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cluster.placement import Placement, usable_cores
from cluster.runner import gpus_at
from rackmill.api.training import train
from rackmill.options import GpuPriceOptions, Sources
from rackmill.pilots import Stage
from rackmill.progress import say
from schemas.stores.locations import open_store
from trainer.checkpoints import CHECKPOINTS_KEPT
from trainer.options import SIZE_OPTIONS, Tuning
from trainer.problem import Problem
from trainer.record import RunRecord

_CPU_BATCH = 64  # a GPU's batch would take a CPU minutes a step, at no better rate
_COSTLY_OPTIONS = ("preset", "relative_bias", "optimizer", "phase_weights", *SIZE_OPTIONS)


@dataclass(frozen=True)
class TrainingPilot:
    run: str
    rows_a_second: float  # of the whole job
    fixed_seconds: float  # to start, compile, evaluate and save
    bytes: int
    assumed: str | None

    @classmethod
    def of(
        cls,
        problem: Problem,
        datasets: Sources,
        record: RunRecord,
        tuning: Tuning,
        out: str,
        options: GpuPriceOptions,
    ) -> "TrainingPilot":
        here, plan = gpus_at(Placement(local=True)), record.plan
        gpus = options.gpus or here
        chosen: Mapping[str, Any] = {
            key: value for key, value in record.options.items() if key in _COSTLY_OPTIONS
        }
        takes_whole_batches = here or problem.has_costly_rows
        batch_size = plan.batch_size if takes_whole_batches else min(plan.batch_size, _CPU_BATCH)
        say(f"plan: a pilot of {options.pilot_seconds:g} s of training", options.progress)
        started = time.perf_counter()
        length: dict[str, Any] = {"minutes": options.pilot_seconds / 60, "batch_size": batch_size}
        result = train(
            datasets,
            out,
            gpus=min(gpus, here) or None,
            local=True,
            **chosen,
            **length,
            **vars(tuning),
        )
        fixed_seconds = time.perf_counter() - started - result.seconds
        # The clock starts after the first step.
        rate, assumed = (result.rows - batch_size) / result.seconds, None
        usual = problem.presets[chosen["preset"]].gpu_rows_a_second
        usual = None if chosen.keys() & SIZE_OPTIONS else usual
        if gpus > here > 0:
            rate, assumed = rate * gpus / here, f"{gpus} GPUs scale perfectly from these {here}"
        elif gpus > here and usual:
            rate, assumed = gpus * usual, f"{usual:,.0f} rows/s on each GPU"
        elif gpus > here:
            assumed = "GPUs are no faster than this CPU"
        elif not gpus and options.cores not in (None, usable_cores()):
            assumed = f"{options.cores} cores train as fast as these {usable_cores()}"
        saved = max(entry.size for entry in open_store(out).entries("checkpoints").values())
        return cls(out, rate, fixed_seconds, CHECKPOINTS_KEPT * saved, assumed)

    def stage(self, name: str, record: RunRecord) -> Stage:
        plan = record.plan
        seconds = (
            plan.steps * plan.batch_size / self.rows_a_second
            if plan.steps
            else 60 * (plan.minutes or 0)
        )
        hours = (self.fixed_seconds + seconds) / 3600
        return Stage(
            name=name, hours=hours, bytes=self.bytes, assumed=self.assumed if plan.steps else None
        )
