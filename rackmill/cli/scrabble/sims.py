"""The subcommands for sim labels."""

from dataclasses import asdict
from typing import Any

import click

import rackmill
from rackmill.cli.flags import (
    echo_json,
    flags,
    json_option,
)
from rackmill.scrabble.options import (
    GradeOptions,
    SimOptions,
)


@click.command()
@flags(SimOptions)
@json_option
def sim(as_json: bool, **options: Any) -> None:
    """Label positions by simulation, or finish or extend such labels."""
    labels = rackmill.sim(progress=True, **options)
    if as_json:
        echo_json(asdict(labels))
    else:
        click.echo(f"{labels.path} holds {labels.positions:,} labelled positions")


@click.command()
@flags(GradeOptions)
@json_option
def grade(as_json: bool, **options: Any) -> None:
    """Compare a player's moves with a sim's, by phase."""
    grades = rackmill.grade(progress=True, **options)
    if as_json:
        echo_json({phase: asdict(each) for phase, each in grades.items()})
        return
    click.echo(f"{'phase':<9}{'positions':>11}{'best move':>11}{'win points lost':>17}")
    for phase, each in grades.items():
        click.echo(
            f"{phase:<9}{each.positions:>11,}{each.agreement:>11.1%}{each.win_points_lost:>17.2f}"
        )


@click.command("win-table")
@click.argument("dataset")
@click.option("--out", required=True, metavar="FILE", help="The CSV to write.")
def win_table(dataset: str, out: str) -> None:
    """Fit the sim's table of win chances to a dataset."""
    click.echo(rackmill.win_table(dataset, out))
