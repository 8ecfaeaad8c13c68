"""`rackmill train`."""

import time
from dataclasses import dataclass
from typing import Unpack

from cluster.errors import TimeUpError
from cluster.placement import Placement, Where
from cluster.runner import is_on_cluster
from cluster.training import Ranks, check_local_gpus, launch_training, torchrun_rank
from engine.extras import require_extra
from engine.scrabble.words.lexicon import FilePath
from rackmill.api.sources import Sources, split_sources
from rackmill.arguments import whole
from rackmill.errors import user_errors
from rackmill.progress import StatusLine, say
from schemas.dataset import Dataset
from schemas.scrabble.sims import SimFolder
from schemas.stores.locations import open_store
from trainer.planning import Options, plan_run
from trainer.run import Run, load_checkpoint
from trainer.settings import Tuning
from trainer.stream.mix import DatasetUse
from trainer.task import Task

__all__ = ["DatasetUse", "TrainingResult", "train"]

_SECONDS_TO_WAIT_FOR_GEN = 60


@dataclass(frozen=True, kw_only=True)
class TrainingResult:
    path: str
    steps: int
    rows: int
    seconds: float
    losses: dict[str, float]  # each head's, on held-out games
    base_rates: dict[str, float]  # the losses there of a guess that ignores the position
    uses: list[DatasetUse]


@user_errors()
def train(
    datasets: Sources,
    out: FilePath,
    *,
    preset: str | None = None,
    relative_bias: bool | None = None,
    optimizer: str | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    passes: float | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    follow: bool | None = None,
    seed: int | None = None,
    init: FilePath | None = None,
    sims: FilePath | None = None,
    ranking_loss: str | None = None,
    accumulate: int = 1,
    compile: bool | None = None,
    checkpoint_seconds: float = 60,
    gpus: int | None = None,
    progress: bool = False,
    **where: Unpack[Where],
) -> TrainingResult:
    """Train a value net into the folder `out`, or resume the run that is there.

    The options are those of `rackmill train`. On an existing run, one left as None takes the run's
    value, and one that contradicts the run is an error.
    """
    progress = progress and not torchrun_rank()
    paths, weights = split_sources(datasets)
    ranks = Ranks(gpus, Placement(**where))
    if torchrun_rank() is not None or not is_on_cluster(ranks.placement):
        require_extra("train", "torch", "tensorboard")
    check_local_gpus(ranks)
    tuning = Tuning(accumulate, compile, checkpoint_seconds)
    options = Options(
        preset=preset,
        relative_bias=relative_bias,
        optimizer=optimizer,
        learning_rate=learning_rate,
        batch_size=whole(batch_size, "batch_size"),
        passes=passes,
        steps=whole(steps, "steps"),
        minutes=minutes,
        weights=weights,
        follow=follow,
        seed=whole(seed, "seed"),
        ranking_loss=ranking_loss,
    )
    opened = [_wait_for_gen(path, progress) if follow else Dataset(path) for path in paths]
    run = Run(out)
    parent = None if init is None else open_store(init).location
    labels = None if sims is None else SimFolder.named(sims)
    record = plan_run(run, opened, options, parent, labels)
    task = Task(
        out=run.store.location,
        datasets=[each.location for each in opened],
        init=parent,
        record=record,
        tuning=tuning,
        sims=labels.store.location if labels else None,
        deadline=ranks.placement.deadline,
    )

    recipe = record.recipe
    length = f"{recipe.steps:,} steps" if recipe.steps else f"{recipe.minutes:g} minutes"
    say(
        f"train: {recipe.shape}, in {record.assets['lexicon']['name']}, with {recipe.optimizer}, "
        f"{length} of {recipe.batch_size:,} rows a step, seed {recipe.seed}",
        progress,
    )
    if (latest := run.latest()) and latest.finished:
        say("train: this run has already finished", progress)
    else:
        with StatusLine("train", "starting the workers", progress) as line:
            launch_training(task, ranks, lambda s: line.update(s.text, s.progress, s.is_news))

    last = load_checkpoint(run.store.location)
    if not last.finished:
        raise TimeUpError
    return TrainingResult(
        path=run.store.location,
        steps=last.step,
        rows=last.step * recipe.batch_size,
        seconds=last.seconds,
        losses=last.losses,
        base_rates=last.base_rates,
        uses=task.mix().uses(last.step),
    )


def _wait_for_gen(path: FilePath, progress: bool) -> Dataset:
    """`gen` and `train --follow` may be started together."""
    for second in range(_SECONDS_TO_WAIT_FOR_GEN):
        if (dataset := Dataset.find(path)) and dataset.layout().goal:
            break
        say(f"train: waiting for gen to start {path}", progress and second == 0)
        time.sleep(1)
    return Dataset(path)
