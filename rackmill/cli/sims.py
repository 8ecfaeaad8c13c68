"""The subcommands for sim labels."""

from typing import Any

import click

import rackmill
from rackmill.cli.flags import Result, flags, prints_result, single_option
from rackmill.scrabble.options import SimOptions


@click.command()
@flags(SimOptions)
@prints_result
def sim(**options: Any) -> Result:
    """Label positions by simulation, or finish or extend such labels."""
    labels = rackmill.sim(progress=True, **options)
    return labels, f"{labels.path} holds {labels.positions:,} labelled positions"


@click.command("win-table")
@click.argument("dataset")
@single_option("--out", required=True, metavar="FILE", help="The CSV to write.")
def win_table(dataset: str, out: str) -> None:
    """Fit the sim's table of win chances to a dataset."""
    click.echo(rackmill.win_table(dataset, out))
