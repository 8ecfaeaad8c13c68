"""The `train` subcommand."""

from pathlib import Path
from typing import Any

import click

import rackmill
from engine.errors import RackmillError
from rackmill.cli.flags import Result, flags, prints_result
from rackmill.options import TrainOptions


@click.command()
@flags(TrainOptions)
@prints_result
def train(datasets: tuple[str, ...], **options: Any) -> Result:
    """Train a value net on datasets, or resume a run."""
    from cluster.ranks import torchrun_rank

    result = rackmill.train(weighted(datasets), progress=True, **options)
    if torchrun_rank():
        raise click.exceptions.Exit  # only rank 0 prints
    lines = [f"{result.path}: {result.steps:,} steps, {result.rows:,} rows"]
    lines += [
        f"{use.path}: each of {use.games:,} games used {use.fewest} to {use.most} times, "
        f"{use.mean:.2f} on average"
        for use in result.uses
    ]
    lines.append(f"{'head':<12}{'held-out loss':>14}{'base rate':>11}")
    for head, loss in result.losses.items():
        base_rate = f"{result.base_rates[head]:>11.4f}" if head in result.base_rates else ""
        lines.append(f"{head:<12}{loss:>14.4f}{base_rate}")
    return result, "\n".join(lines)


def weighted(arguments: tuple[str, ...]) -> Any:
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
