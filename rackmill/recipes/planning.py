"""`rackmill plan run`."""

from dataclasses import replace
from typing import Any

from cluster.placement import Placement
from cluster.runner import gpus_at
from rackmill.options import PlanRunOptions, RecipeOptions
from rackmill.prices import Cost, Machines, Plan, priced, prices_of
from rackmill.progress import say
from rackmill.recipes.pipeline import kind_of, rehearsal
from rackmill.recipes.recipe import read_recipe
from rackmill.recipes.running import require_training_libraries
from rackmill.registry import takes_games_options
from rackmill.stages import Site

_RAY_START_SECONDS, _RAY_JOB_SECONDS = 8, 4


@takes_games_options(PlanRunOptions, like=RecipeOptions)
def plan_run(options: PlanRunOptions, **flags: Any) -> Plan:
    """Price `run` by stage, each on the machines that it uses."""
    recipe = read_recipe(options.recipe, options.changes or {}, flags)
    require_training_libraries(recipe)
    options = replace(options, gpus=options.gpus or recipe.train.gpus)
    prices = prices_of(options, None if options.local else options.cores, options.gpus or 0)
    gpus = (options.gpus or gpus_at(Placement(local=True))) if recipe.problem.plays_on_gpus else 0
    # The pilots use this machine's GPUs, however many the run will have.
    recipe = replace(
        recipe,
        train=replace(recipe.train, gpus=None),
        fine_tune=replace(recipe.fine_tune, gpus=None),
    )
    costs, measured = list[Cost](), dict[str, list[Cost]]()
    with rehearsal(recipe, Site(local=True), gpus) as stages:
        for stage in stages:
            if kind_of(stage) in measured:
                costs += [stage.repeating(cost) for cost in measured[kind_of(stage)]]
                continue
            for cost in measured.setdefault(kind_of(stage), stage.estimate(options)):
                say(f"plan: {cost.name} would take {cost.hours:,.3f} hours", options.progress)
                costs.append(cost)
    if not options.local:
        hours = (_RAY_START_SECONDS + _RAY_JOB_SECONDS * len(costs)) / 3600
        assumed = f"{_RAY_START_SECONDS} s for Ray, and {_RAY_JOB_SECONDS} s a stage; no node boots"
        costs.insert(0, Cost("start-up", Machines.WORKERS | Machines.TRAINER, hours, 0, assumed))
    return priced(costs, prices)
