"""The `analyze` subcommand."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import rackmill
from engine.errors import RackmillError, explained
from engine.files import read_file
from rackmill.cli.flags import (
    echo_json,
    flags,
    json_option,
)
from rackmill.options import (
    ForeignNetOptions,
    LexiconOptions,
)
from rackmill.scrabble.options import (
    AnalysisOptions,
)


@click.command()
@click.argument("file")
@click.option("--all", "list_all", is_flag=True, help="List every move.")
@click.option(
    "--model",
    metavar="MODEL",
    help="Rank by this net: starter, a file, or triton://HOST:PORT/NAME.",
)
@click.option(
    "--game", type=int, help="With --turn: FILE is a dataset, and this is one of its games."
)
@click.option("--turn", type=int, help="The turn of that game, counted from 0.")
@flags(AnalysisOptions)
@flags(LexiconOptions)
@flags(ForeignNetOptions)
@json_option
def analyze(
    file: str,
    list_all: bool,
    game: int | None,
    turn: int | None,
    as_json: bool,
    **setup: Any,
) -> None:
    """Rank the moves of each position in FILE, one CGP a line; - reads standard input."""
    top_source = click.get_current_context().get_parameter_source("top")
    if list_all and top_source is not ParameterSource.DEFAULT:
        raise RackmillError("--top and --all exclude each other; drop one")
    options = vars(AnalysisOptions.among(setup | {"top": None} if list_all else setup))
    setup = {name: value for name, value in setup.items() if name not in options}
    if game is None and turn is None:
        analyses = _analyze_lines(file, setup, options)
    elif game is None or turn is None or any(setup[n] for n in ("lexicon", "leaves", "tiles")):
        raise RackmillError("a stored game needs --game and --turn, and brings its own lexicon")
    else:
        analyzer = rackmill.Analyzer.of_dataset(
            file, model=setup["model"], any_lexicon=setup["any_lexicon"]
        )
        analyses = iter([analyzer.analyze_turn(file, game, turn, **options)])
    for analysis in analyses:
        if as_json:
            echo_json(asdict(analysis, dict_factory=_without_nones))
        else:
            _echo_table(analysis)


def _analyze_lines(
    file: str, setup: dict[str, Any], options: dict[str, Any]
) -> Iterator["rackmill.Analysis"]:
    from engine.text import content_lines

    source = "standard input" if file == "-" else file
    data = sys.stdin.buffer.read() if file == "-" else read_file(Path(file))
    with explained(source):
        lines = list(content_lines(data))
    if not lines:
        raise RackmillError(f"{source} holds no position")
    analyzer = rackmill.Analyzer(**setup)
    for index, (number, cgp) in enumerate(lines):
        try:
            analysis = analyzer.analyze(cgp, **options)
        except RackmillError as error:
            raise RackmillError(f"{source}, line {number}: {error}") from None
        if index == 0:
            click.echo(f"analyze: {analyzer}", err=True)
        yield analysis


def _without_nones(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None}


def _echo_table(analysis: "rackmill.Analysis") -> None:
    click.echo(analysis.cgp)
    if analysis.value is not None:
        click.echo(f"With best play the mover's spread changes by {analysis.value:+d}.")
    first = analysis.moves[0]
    more = f"{'net value':>11}{'static rank':>13}" * bool(first.static_rank)
    more += f"{'win %':>8}{'SE':>6}{'sim equity':>12}{'SE':>6}{'iterations':>12}" * bool(
        first.iterations
    )
    click.echo(f"{'':>5}  {'move':<24}{'score':>6}{'equity':>10}{more}")
    for rank, move in enumerate(analysis.moves, start=1):
        more = f"{move.net_value:>11.4f}{move.static_rank:>13}" if move.static_rank else ""
        if move.win is not None and move.win_se is not None:
            more = f"{100 * move.win:>8.2f}{100 * move.win_se:>6.2f}"
            more += f"{move.sim_equity:>12.2f}{move.sim_equity_se:>6.2f}{move.iterations:>12,}"
        click.echo(f"{rank:>5}  {move.move:<24}{move.score:>6}{move.equity:>10.3f}{more}")
    click.echo()
