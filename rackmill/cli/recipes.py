"""The subcommands that run a recipe and report on a job."""

import tomllib
import warnings
from collections.abc import Sequence
from typing import Any

import click

import rackmill
from engine.options import given
from rackmill.cli.flags import (
    Result,
    flags,
    prints_result,
    single_option,
)
from rackmill.options import (
    RecipeOptions,
)


def _change(text: str) -> tuple[str, object]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ValueError(f"expected KEY=VALUE, such as train.steps=100, not '{text}'")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value  # text needs no quotes here


def _as_dict(
    _: click.Context, __: click.Parameter, changes: Sequence[tuple[str, object]]
) -> dict[str, object]:
    for key, value in changes:
        if dict(changes)[key] != value:
            warnings.warn(
                f"--set {key} is given more than once, and only the last counts", stacklevel=1
            )
    return dict(changes)


set_option = click.option(
    "--set",
    "changes",
    type=_change,
    multiple=True,
    callback=_as_dict,
    metavar="KEY=VALUE",
    help="Change the recipe, as in gen.games=1M.",
)


@click.command()
@flags(RecipeOptions)
@set_option
@prints_result
def run(**options: Any) -> Result:
    """Generate, train, export and match as one job that resumes.

    The shipped recipes for a native net, which needs no GPU, are quick, cpu, cpu-search,
    cpu-selfplay and starter. Those for a transformer are demo, speedrun, macondo-tf, selfplay and
    sim-distill. Those for chess are chess-demo, chess-starter and chess-lichess, which need
    --set import.files=GAMES.pgn.
    """
    result = rackmill.run(progress=True, **options)
    lines = []
    for net in result.nets:
        matches = given(HastyBot=net.against_hasty) | net.against
        figures = [
            f"{played.win_rate:.2%} +/- {100 * (played.ci95 or 0):.2f} against {opponent} over "
            f"{played.pairs:,} pairs"
            for opponent, played in matches.items()
        ]
        figures += [f"top-1 {net.grades['all'].agreement:.2%}"] if net.grades else []
        verdict = f"{'replaces' if net.promoted else 'does not replace'} {net.parent}"
        figures += [verdict + f", since {net.reason}" * bool(net.reason)] * bool(net.parent)
        lines.append(f"{net.name}: {'; '.join(figures)}")
    return result, "\n".join([*lines, f"net     {result.model}", f"report  {result.report}"])


@click.command()
@click.argument("sources", metavar="DATASET|RUN|MATCH|FOLDER...", nargs=-1, required=True)
@single_option(
    "--out", metavar="NAME.html", help="Default: report.html in that folder, or for several here."
)
def report(sources: tuple[str, ...], out: str | None) -> None:
    """Write one HTML page on a dataset, a training run, a match or a recipe's folder.

    Several runs, matches and recipes are set side by side.
    """
    click.echo(rackmill.report(sources, out))
