"""The subcommands that estimate a job's cost."""

from typing import Any

import click

import rackmill
from rackmill.cli.flags import Result, flags, prints_result
from rackmill.cli.nets import weighted
from rackmill.cli.recipes import set_option
from rackmill.options import (
    GenOptions,
    MatchOptions,
    PlanGenOptions,
    PlanMatchOptions,
    PlanRunOptions,
    PlanTrainOptions,
    RecipeOptions,
)
from rackmill.scrabble.options import PlanSimOptions


@click.group()
def plan() -> None:
    """Work out a job's hours, bytes and cost from a pilot on this machine."""


@plan.command()
@flags(PlanGenOptions, like=GenOptions)
@prints_result
def gen(**options: Any) -> Result:
    """Price rackmill gen."""
    return _described(rackmill.plan_gen(progress=True, **options), "games")


@plan.command()
@flags(PlanSimOptions)
@prints_result
def sim(**options: Any) -> Result:
    """Price rackmill sim."""
    return _described(rackmill.plan_sim(progress=True, **options), "positions")


@plan.command()
@flags(PlanMatchOptions, like=MatchOptions)
@prints_result
def match(**options: Any) -> Result:
    """Price rackmill match."""
    return _described(rackmill.plan_match(progress=True, **options), "games")


@plan.command()
@flags(PlanTrainOptions)
@prints_result
def train(datasets: tuple[str, ...], **options: Any) -> Result:
    """Price rackmill train."""
    return _by_stage(rackmill.plan_train(weighted(datasets), progress=True, **options))


@plan.command()
@flags(PlanRunOptions, like=RecipeOptions)
@set_option
@prints_result
def run(**options: Any) -> Result:
    """Price a recipe, stage by stage."""
    return _by_stage(rackmill.plan_run(progress=True, **options))


def _by_stage(found: "rackmill.Plan") -> Result:
    def row(name: str, part: "rackmill.Plan | rackmill.Stage") -> str:
        cost = "" if part.cost is None else f"{part.cost:>10,.2f}"
        return f"{name:<30}{part.hours:>10,.3f}{part.bytes / 1e6:>12,.1f}{cost}"

    lines = [
        f"{'stage':<30}{'hours':>10}{'MB':>12}{'' if found.cost is None else 'cost':>10}".rstrip()
    ]
    for stage in found.stages:
        lines.append(
            row(stage.name, stage) + (f"  assumed: {stage.assumed}" if stage.assumed else "")
        )
    return found, "\n".join([*lines, row("total", found)])


def _described(estimate: "rackmill.Estimate", noun: str) -> Result:
    lines = [
        f"pilot  {estimate.pilot:,} {noun}, {estimate.rate_a_core:,.2f} a second on each core",
        f"hours  {estimate.hours:,.3f} +/- {estimate.uncertainty:.0%} on {estimate.cores:,} cores",
        f"size   {estimate.bytes / 1e6:,.1f} MB",
    ]
    if estimate.cost is not None:
        lines.append(f"cost   {estimate.cost:,.2f}, without start-up or storage")
    return estimate, "\n".join(lines)
