"""Estimates a training run's cost by timing a short pilot run."""

import math
import tempfile
import time
from dataclasses import replace

from cluster.placement import Placement, usable_cores
from cluster.ranks import Ranks
from cluster.runner import gpus_at
from cluster.training import launch_training
from rackmill.api.training import task_of
from rackmill.options import GpuPriceOptions
from rackmill.prices import Cost, Machines
from rackmill.progress import StatusLine, say
from trainer.checkpoints import CHECKPOINTS_KEPT, Checkpoint, load_checkpoint
from trainer.options import SIZE_OPTIONS, Tuning
from trainer.planning import RunRequest
from trainer.record import RunRecord
from trainer.run import Run

# A batch sized for a GPU may take minutes on a CPU. So on CPUs a probe with a small batch runs
# first, to choose a batch size that fits the pilot's time.
_PROBE_BATCH, _PROBE_SHARE, _FEWEST_STEPS = 4, 0.1, 4


def time_training(
    request: RunRequest, record: RunRecord, tuning: Tuning, options: GpuPriceOptions
) -> tuple[Cost, Checkpoint]:
    """Returns the cost of the run that `record` describes, and the pilot's checkpoint."""
    here, plan = gpus_at(Placement(local=True)), record.plan
    ranks = Ranks(min(options.gpus or here, here) or None, Placement(local=True))
    say(f"plan: a pilot of {options.pilot_seconds:g} s of training", options.progress)
    started, line = time.monotonic(), StatusLine("plan", "starting", options.progress)

    def train_for(seconds: float, batch_size: int) -> tuple[float, Checkpoint]:
        """Returns rows per second and the last checkpoint. The first step is not timed."""
        brief = replace(plan, steps=None, minutes=seconds / 60, batch_size=batch_size)
        if plan.sims and plan.sims.a_step:
            a_step = math.ceil(plan.sims.a_step * batch_size / plan.batch_size)
            brief = replace(brief, sims=replace(plan.sims, a_step=a_step))
        with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
            run = Run.find_or_create(scratch, replace(record, plan=brief).to_fields())
            task = replace(task_of(request, run, tuning), evaluates=False)
            launch_training(task, ranks, lambda status: line.update(status.text, status.progress))
            last = load_checkpoint(scratch)
        return (last.step - 1) * batch_size / last.seconds, last

    with line:
        rate, last = train_for(
            options.pilot_seconds * (1 if here else _PROBE_SHARE),
            plan.batch_size if here else min(plan.batch_size, _PROBE_BATCH),
        )
        start_up = time.monotonic() - started - last.seconds
        if not here:
            left = max(options.pilot_seconds - start_up - last.seconds, options.pilot_seconds / 3)
            fitting = max(int(rate * left / _FEWEST_STEPS), _PROBE_BATCH)
            rate, last = train_for(left * (1 - 1 / _FEWEST_STEPS), min(plan.batch_size, fitting))

    rate, assumed = _scaled(rate, request, record, here, options)
    seconds = plan.steps * plan.batch_size / rate if plan.steps else 60 * (plan.minutes or 0)
    hours, size = (start_up + seconds) / 3600, CHECKPOINTS_KEPT * len(last.encode())
    return Cost("train", Machines.TRAINER, hours, size, assumed if plan.steps else None), last


def _scaled(
    rate: float, request: RunRequest, record: RunRecord, here: int, options: GpuPriceOptions
) -> tuple[float, str | None]:
    """Scales the pilot's rate to the job's machines, and returns it with any assumption made."""
    gpus, usual = (
        options.gpus or here,
        request.problem.presets[record.options["preset"]].gpu_rows_a_second,
    )
    if gpus > here > 0:
        return rate * gpus / here, f"{gpus} GPUs scale perfectly from these {here}"
    if gpus > here and usual and not record.options.keys() & SIZE_OPTIONS:
        return gpus * usual, f"{usual:,.0f} rows/s on each GPU"
    if gpus > here:
        return rate, "GPUs are no faster than this CPU"
    if not gpus and options.cores not in (None, usable_cores()):
        return rate, f"one machine trains, as fast as these {usable_cores()} cores"
    return rate, None
