"""`rackmill train`."""

import os
import tempfile
import time
from dataclasses import dataclass, replace

from cluster.placement import Placement, Where
from cluster.ranks import Ranks, check_fits_torchrun, check_local_gpus, torchrun_rank
from cluster.runner import is_on_cluster
from cluster.training import launch_training
from engine.errors import InputError, TimeLimitError
from engine.extras import require_extra
from engine.files import FilePath
from engine.options import given
from rackmill.api.exporting import export
from rackmill.api.nets import net_info, stored_net
from rackmill.game import Game
from rackmill.options import TrainOptions
from rackmill.problems import problem_named, problem_with_preset
from rackmill.progress import StatusLine, say
from rackmill.registry import game_of
from rackmill.signatures import takes
from rackmill.sources import split_sources
from schemas.dataset import Dataset
from trainer.checkpoints import StoredNet, has_checkpoint, load_checkpoint
from trainer.options import RunOptions, Tuning
from trainer.planning import RunRequest, open_run
from trainer.problem import Problem, distiller_of
from trainer.record import RunRecord
from trainer.run import Run
from trainer.stream.mix import DatasetUse
from trainer.task import Task
from trainer.teacher import Teacher

__all__ = ["DatasetUse", "TrainingResult", "train"]

_SECONDS_TO_WAIT_FOR_GEN = 60


@dataclass(frozen=True, kw_only=True)
class TrainingResult:
    path: str
    steps: int
    rows: int
    seconds: float
    losses: dict[str, float]  # each head's loss on held-out games
    base_rates: dict[str, float]  # the held-out losses of a guess that ignores the position
    uses: list[DatasetUse]


@takes(TrainOptions)
def train(options: TrainOptions) -> TrainingResult:
    """Train a value net into the folder `out`, or resume the run that is there.

    The options are those of `rackmill train`. On an existing run, one left as None takes the run's
    value, and one that contradicts the run is an error. `model` is a torch module of your own.
    """
    progress = options.progress and not torchrun_rank()
    ranks = Ranks(options.gpus, Placement.among(options))
    if torchrun_rank() is not None or not is_on_cluster(ranks.placement):
        require_extra("train", "torch", "tensorboard")
    if torchrun_rank() is not None:
        check_fits_torchrun(ranks)
    check_local_gpus(ranks)
    request = run_request(replace(options, progress=progress))
    run = open_run(options.out, request)
    run.check_unchanged(options.model, request.teacher)
    task = replace(task_of(request, run, Tuning.among(options)), deadline=ranks.placement.deadline)

    plan = run.record.plan
    assets = ", ".join(asset["name"] for asset in run.record.assets.values())
    assets = assets and f", for {assets}"
    length = f"{plan.steps:,} steps" if plan.steps else f"{plan.minutes:g} minutes"
    say(
        f"train: {task.problem.describe(plan.shape)}{assets}, with {plan.optimizer}, "
        f"{length} of {plan.batch_size:,} rows a step, seed {plan.seed}",
        progress,
    )
    if (latest := run.latest()) and latest.finished:
        say("train: this run has already finished", progress)
    else:
        with StatusLine("train", "starting the workers", progress) as line:
            launch_training(task, ranks, lambda s: line.update(s.text, s.progress, s.is_news))

    last = load_checkpoint(run.location)
    if not last.finished:
        raise TimeLimitError
    return TrainingResult(
        path=run.location,
        steps=last.step,
        rows=last.step * plan.batch_size,
        seconds=last.seconds,
        losses=last.losses,
        base_rates=last.base_rates,
        uses=task.mix().uses(last.step),
    )


def run_request(options: TrainOptions) -> RunRequest:
    paths, weights = split_sources(options.datasets)
    datasets = [
        _wait_for_gen(path, options.progress) if options.follow else Dataset(path) for path in paths
    ]
    if run := Run.find(options.out):
        options = _with_runs_starters(options, run.record, game_of(datasets[0]))
    parent = None if options.init is None else stored_net(options.init)
    problem = _choose_problem(game_of(datasets[0]), options, parent)
    sims = None if options.sims is None else distiller_of(problem).open_sims(options.sims)
    teacher = (
        None if options.teacher is None else open_teacher(options.teacher, datasets[0], options)
    )
    asked = RunOptions.among(options).given() | given(weights=weights)
    return RunRequest(problem, datasets, asked, parent, sims, teacher, options.any_lexicon)


def _with_runs_starters(options: TrainOptions, record: RunRecord, game: Game) -> TrainOptions:
    """Replaces the name of the starter with that of an earlier one, if the run began with it."""
    newest, *earlier = game.nets.starters
    for name in earlier:
        if str(options.init).lower() == newest and stored_net(name).checksum == record.parent:
            options = replace(options, init=name)
        if (
            str(options.teacher).lower() == newest
            and net_info(name).identity == record.plan.teacher
        ):
            options = replace(options, teacher=name)
    return options


def task_of(request: RunRequest, run: Run, tuning: Tuning) -> Task:
    return Task(
        problem=request.problem,
        out=run.location,
        datasets=[dataset.location for dataset in request.datasets],
        init=request.parent.weights if request.parent else None,
        record=run.record,
        tuning=tuning,
        sims=request.sims.location if request.sims else None,
        teacher=request.teacher,
    )


def _choose_problem(game: Game, options: TrainOptions, parent: StoredNet | None) -> Problem:
    if options.model is not None:
        return game.nets.own_problem(options.model)
    if options.preset is not None:
        return problem_with_preset(game, options.preset)
    run = Run.find(options.out)
    name = run.record.problem if run else parent.problem if parent else game.nets.problems[0].name
    if (problem := problem_named(name)) not in game.nets.problems:
        raise InputError(f"a {name} net cannot learn from games of {game.name}")
    if not problem.presets:  # raises, naming the user's module that this run needs
        problem.network(run.record.plan.shape if run else parent.shape if parent else {})
    return problem


def open_teacher(net: FilePath, dataset: Dataset, options: TrainOptions) -> Teacher:
    """Opens the teacher. A run or a checkpoint is first exported to a temporary file."""
    game, place = game_of(dataset), os.fspath(net)
    if not has_checkpoint(place):
        return game.nets.teacher(place, dataset, options.any_lexicon)
    stored = stored_net(place)
    if not (problem := problem_named(stored.problem)).presets:
        raise InputError(f"{place} is a model of your own; export it, and name that as the teacher")
    suffix = problem.model_suffixes[-1]
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        where = vars(Where.among(options))
        file = export(place, f"{scratch}/teacher{suffix}", **where).path
        teacher = game.nets.teacher(file, dataset, options.any_lexicon)
    return replace(teacher, name=stored.name, identity=stored.checksum)


def _wait_for_gen(path: FilePath, progress: bool) -> Dataset:
    """Waits for the dataset to exist, since `gen` and `train --follow` may start together."""
    for second in range(_SECONDS_TO_WAIT_FOR_GEN):
        if (dataset := Dataset.find(path)) and dataset.layout().goal:
            break
        say(f"train: waiting for gen to start {path}", progress and second == 0)
        time.sleep(1)
    return Dataset(path)
