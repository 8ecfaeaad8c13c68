"""The subcommands that make a net."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import rackmill
from rackmill.cli.options import cluster_options, count_option, echo_json, json_option
from rackmill.errors import RackmillError


@click.command()
@click.argument("datasets", metavar="DATASET[:WEIGHT]...", nargs=-1, required=True)
@click.option("--out", required=True, metavar="RUN", help="The run's folder.")
@click.option("--preset", metavar="NAME", help="base (default), large, small or tiny.")
@click.option("--relative-bias", is_flag=True, default=None, help="Add 2-D relative position bias.")
@click.option("--passes", type=float, help="The run's length, in passes. Default: 6.")
@count_option("--steps", help="The run's length, in steps.")
@click.option("--minutes", type=float, help="The run's length, in minutes of training.")
@click.option("--optimizer", metavar="NAME", help="muon (default) or adamw.")
@click.option("--learning-rate", type=float, help="The peak. Default: the preset's.")
@count_option("--batch-size", help="Rows a step, over all ranks. Default: the preset's.")
@click.option("--init", metavar="RUN", help="Fine-tune from this run or checkpoint file.")
@click.option("--follow", is_flag=True, default=None, help="Take in shards as gen writes them.")
@click.option("--seed", type=int, help="Default: a fresh one, which the run records.")
@click.option("--sims", metavar="LABELS", help="Also learn to rank moves from these sim labels.")
@click.option("--ranking-loss", metavar="NAME", help="listwise (default), pairwise or top-k.")
@count_option("--accumulate", default="1", help="Split each step in N, to save memory.")
@click.option("--compile/--no-compile", default=None, help="torch.compile. Default: on GPUs.")
@click.option("--checkpoint-seconds", type=float, default=60, help="Between saves. Default: 60.")
@count_option("--gpus", help="GPUs to train on. Default: all.")
@count_option("--workers", help="CPU processes to train on instead.")
@cluster_options
@json_option
def train(datasets: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Train a value net on datasets, or resume a run."""
    from cluster.training import torchrun_rank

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
