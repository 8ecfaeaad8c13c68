"""The subcommands that make a net."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import rackmill
from engine.errors import RackmillError
from rackmill.cli.flags import echo_json, flags, json_option
from rackmill.options import (
    TrainOptions,
)


@click.command()
@flags(TrainOptions)
@json_option
def train(datasets: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Train a value net on datasets, or resume a run."""
    from cluster.ranks import torchrun_rank

    result = rackmill.train(_weighted(datasets), progress=True, **options)
    if torchrun_rank():
        return
    if as_json:
        echo_json(asdict(result))
        return
    click.echo(f"{result.path}: {result.steps:,} steps, {result.rows:,} rows")
    for use in result.uses:
        click.echo(
            f"{use.path}: each of {use.games:,} games used {use.fewest} to {use.most} times, "
            f"{use.mean:.2f} on average"
        )
    click.echo(f"{'head':<12}{'held-out loss':>14}{'base rate':>11}")
    for head, loss in result.losses.items():
        click.echo(f"{head:<12}{loss:>14.4f}{result.base_rates[head]:>11.4f}")


def _weighted(arguments: tuple[str, ...]) -> Any:
    weights: dict[str, float | None] = {}
    for argument in arguments:
        path, colon, weight = argument.rpartition(":")
        if not colon or "/" in weight or Path(argument).exists():
            weights[argument] = None
            continue
        try:
            weights[path] = float(weight)
        except ValueError:
            raise RackmillError(f"the weight in '{argument}' is not a number such as 0.5") from None
    if len(weights) < len(arguments):
        raise RackmillError("a dataset is named twice; name it once, with a weight")
    unweighted = [path for path, weight in weights.items() if weight is None]
    if 0 < len(unweighted) < len(weights):
        raise RackmillError(f"{unweighted[0]} has no weight; give one to every dataset or to none")
    return unweighted or weights
