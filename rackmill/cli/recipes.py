"""The subcommands that run a recipe and report on a job."""

import tomllib
from collections.abc import Sequence
from typing import Any

import click

import rackmill
from rackmill.cli.flags import Result, flags, prints_result, single_option
from rackmill.options import RecipeOptions
from rackmill.printing import aligned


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
            raise click.UsageError(f"--set {key} is given two values; give one")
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

    The shipped recipes for a native net, which needs no GPU, are quick, cpu and starter. Those
    for a transformer are speedrun, macondo-tf, selfplay and sim-distill. Those for chess are
    chess-demo, chess-starter and chess-lichess, which need --set import.files=GAMES.pgn.
    """
    from rackmill.api.match_results import adjusted_figures
    from workers.match_statistics import Score

    result = rackmill.run(progress=True, **options)
    lines = []
    for net in result.nets:
        figures = []
        for opponent, played in net.against.items():
            score = Score(played.pairs, played.win_rate, played.ci95)
            figures.append(f"{score} against {opponent} over {played.pairs:,} pairs")
            if played.adjusted:
                figures[-1] += f", adjusted {adjusted_figures(played)['adjusted']}"
        if net.grades:
            figures.append(f"top-1 {net.grades['all'].agreement:.2%}")
        if net.reason:
            figures.append(f"does not replace {net.parent}, since {net.reason}")
        elif net.parent:
            figures.append(f"replaces {net.parent}")
        lines.append(f"{net.name}: {'; '.join(figures)}")
    cost = None if result.cost is None else f"{result.cost:,.2f}"
    lines.append(aligned({"net": result.model, "report": result.report, "cost": cost}, width=7))
    return result, "\n".join(lines)


@click.command()
@click.argument("sources", metavar="DATASET|RUN|MATCH|FOLDER...", nargs=-1, required=True)
@single_option(
    "--out", metavar="NAME.html", help="Default: report.html in that folder, or for several here."
)
def report(sources: tuple[str, ...], out: str | None) -> None:
    """Write one HTML page on a dataset, a training run, a match, a tournament or a recipe's folder.

    Several runs, matches and recipes are set side by side.
    """
    click.echo(rackmill.report(sources, out))
