"""`rackmill run`. Each stage resumes by itself, so running a recipe again only fills the gaps."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from cluster.placement import Placement
from cluster.runner import gpus_at, is_on_cluster, keeping_gpus, staying_connected
from engine.errors import DamageError, TimeLimitError
from engine.extras import require_extra
from rackmill.api.diagnosis import check_ready
from rackmill.options import RecipeOptions
from rackmill.prices import Machines, prices_of
from rackmill.recipes.budget import Budget
from rackmill.recipes.match_stages import Gate, TrainedNet
from rackmill.recipes.pipeline import rehearsal, stages
from rackmill.recipes.recipe import Recipe, read_recipe
from rackmill.recipes.workspace import Workspace
from rackmill.registry import takes_games_options
from rackmill.reports.reporting import report
from rackmill.stages import Site, Stage
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_store

_FEWEST_HOURS = 1 / 60  # a stage is not restarted with less budget left than this


@dataclass(frozen=True, kw_only=True)
class RunResult:
    model: str  # the last net to be promoted, as ONNX or as a native net
    report: str
    nets: list[TrainedNet]
    cost: float | None  # of all the runs in the folder that had a price; None without one


@takes_games_options(RecipeOptions)
def run(options: RecipeOptions, **flags: Any) -> RunResult:
    """Run a shipped recipe or a TOML file. `changes` are like {"train.steps": 100}."""
    placement, store = Placement.among(options), open_store(options.out)
    site = replace(Site.among(options), deadline=placement.deadline)
    recipe = read_recipe(options.recipe, options.changes or {}, flags, store.location)
    if not is_on_cluster(placement):
        require_training_libraries(recipe)
    with rehearsal(recipe, site) as rehearsed:
        nets = sum(isinstance(stage, Gate) for stage in rehearsed)

    with staying_connected(placement):
        gpus = 0 if _has_finished(recipe, store.location, nets) else _gpus_for(recipe, placement)
        prices = prices_of(options, None if options.local else options.workers, gpus)
        listed = stages(space := Workspace(recipe, store, gpus))
        # Only Ray insists that ONNX Runtime use the GPUs.
        check_ready(
            store.location, placement, gpus, space.playing_suffix == ".onnx" and not placement.local
        )
        budget = Budget(
            PipelineFolder.find_or_create(store.location, {}),
            prices,
            options.budget,
            placement.started,
        )
        for keeps_gpus, group in groupby(listed, lambda stage: Machines.TRAINER in stage.machines):
            with keeping_gpus(gpus if keeps_gpus and not recipe.train.workers else 0, placement):
                for stage in group:
                    if isinstance(stage, Gate):  # free, so it saves results even past a limit
                        stage.run(site)
                    else:
                        placement.check_time()
                        _run_stage(stage, site, budget)

    judged = [stage.result for stage in listed if isinstance(stage, Gate) and stage.result]
    best = [net.name for net in judged if net.promoted][-1]
    return RunResult(
        model=space.path(f"{best}/net{recipe.problem.model_suffixes[0]}"),
        report=report(store.location),
        nets=judged,
        cost=budget.spent if prices else None,
    )


def require_training_libraries(recipe: Recipe) -> None:
    exporters = (
        ("onnx", "onnxscript", "onnxruntime") if ".onnx" in recipe.problem.model_suffixes else ()
    )
    require_extra("train", "torch", "tensorboard", *exporters)


def _run_stage(stage: Stage, site: Site, budget: Budget) -> None:
    """Runs a stage until it ends or the budget is spent.

    The deadline comes from the hourly price. If that has fallen by the deadline, some budget is
    left, and the stage is restarted.
    """
    least_hours = 0.0
    while (hours := budget.hours_left(stage.machines_in_use())) > least_hours:
        deadline = min(site.deadline, time.time() + 3600 * hours)
        try:
            with budget.charging(stage.machines_in_use):
                return stage.run(replace(site, deadline=deadline))
        except TimeLimitError:
            if deadline == site.deadline:
                raise
            least_hours = _FEWEST_HOURS
    raise budget.used_up()


def _gpus_for(recipe: Recipe, placement: Placement) -> int:
    """Returns the GPUs to hold between stages. A native net uses them only to train, so none."""
    if not recipe.problem.plays_on_gpus or (recipe.train.workers and placement.local):
        return 0
    return recipe.train.gpus or gpus_at(placement)


def _has_finished(recipe: Recipe, out: str, nets: int) -> bool:
    with suppress(DamageError):
        if folder := PipelineFolder.find(out):
            results = folder.read_results()
            return bool(results["recipe"] == recipe.written and len(results["nets"]) == nets)
    return False
