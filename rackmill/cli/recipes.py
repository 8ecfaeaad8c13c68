"""The subcommands that run a recipe, report on a job and estimate its cost."""

import tomllib
import warnings
from typing import Any

import click

import rackmill
from rackmill.cli.flags import (
    Result,
    flags,
    prints_result,
    single_option,
)
from rackmill.options import (
    PlanGenOptions,
    RecipeOptions,
)
from rackmill.scrabble.options import (
    PlanSimOptions,
)


def _change(text: str) -> tuple[str, object]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(f"expected KEY=VALUE, such as train.steps=100, not '{text}'")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value  # text needs no quotes here


@click.command()
@flags(RecipeOptions)
@click.option(
    "--set",
    "changes",
    type=_change,
    multiple=True,
    metavar="KEY=VALUE",
    help="Change the recipe, as in gen.games=1M.",
)
@prints_result
def run(changes: list[tuple[str, object]], **options: Any) -> Result:
    """Generate, train, export and match as one job that resumes.

    The shipped recipes for a native net, which needs no GPU, are quick, cpu, cpu-search,
    cpu-selfplay and starter. Those for a transformer are demo, speedrun, macondo-tf, selfplay and
    sim-distill.
    """
    for key, value in changes:
        if dict(changes)[key] != value:
            warnings.warn(
                f"--set {key} is given more than once, and only the last counts", stacklevel=1
            )
    result = rackmill.run(progress=True, changes=dict(changes), **options)
    lines = []
    for net in result.nets:
        played = net.against_hasty
        verdict = f"; {'replaces' if net.promoted else 'does not replace'} {net.parent}"
        verdict += f", since {net.reason}" * bool(net.reason)
        lines.append(
            f"{net.name}: {played.win_rate:.2%} +/- {100 * (played.ci95 or 0):.2f} against "
            f"HastyBot over {played.pairs:,} pairs{verdict * bool(net.parent)}"
        )
    return result, "\n".join([*lines, f"net     {result.model}", f"report  {result.report}"])


@click.command()
@click.argument("source", metavar="DATASET|RUN|MATCH|FOLDER")
@single_option("--out", metavar="NAME.html", help="Default: report.html in that folder.")
def report(source: str, out: str | None) -> None:
    """Write one HTML page on a dataset, a training run, a match or a recipe's folder."""
    click.echo(rackmill.report(source, out))


@click.group()
def plan() -> None:
    """Work out a job's hours, bytes and cost from a pilot on this machine."""


@plan.command()
@flags(PlanGenOptions)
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


def _described(estimate: "rackmill.Estimate", noun: str) -> Result:
    lines = [
        f"pilot  {estimate.pilot:,} {noun}, {estimate.rate_a_core:,.2f} a second on each core",
        f"hours  {estimate.hours:,.3f} +/- {estimate.uncertainty:.0%} on {estimate.cores:,} cores",
        f"size   {estimate.bytes / 1e6:,.1f} MB",
    ]
    if estimate.cost is not None:
        lines.append(f"cost   {estimate.cost:,.2f}, without start-up or storage")
    return estimate, "\n".join(lines)
