"""The `analyze` subcommand."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

import rackmill
from engine.errors import InputError, PositionError, RackmillError, explained
from engine.files import read_file
from engine.input_limits import POSITIONS
from rackmill.cli.flags import (
    echo_json,
    flags,
    json_option,
    single_option,
)
from rackmill.options import (
    ForeignNetOptions,
    LexiconOptions,
)
from rackmill.scrabble.options import (
    AnalysisOptions,
)


class _Column(NamedTuple):
    field: str
    heading: str
    width: int
    text: Callable[[Any], str]


_COLUMNS = (
    _Column("score", "score", 6, str),
    _Column("equity", "equity", 10, "{:.3f}".format),
    _Column("net_value", "net value", 11, "{:.4f}".format),
    _Column("static_rank", "static rank", 13, str),
    _Column("win", "win %", 8, lambda win: f"{100 * win:.2f}"),
    _Column("win_se", "SE", 6, lambda error: f"{100 * error:.2f}"),
    _Column("sim_equity", "sim equity", 12, "{:.2f}".format),
    _Column("sim_equity_se", "SE", 6, "{:.2f}".format),
    _Column("iterations", "iterations", 12, "{:,}".format),
    _Column("proved", "proved", 8, lambda proved: "yes" if proved else "no"),
)


@click.command()
@click.argument("file")
@click.option("--all", "list_all", is_flag=True, help="List every move.")
@single_option(
    "--model",
    metavar="MODEL",
    help="Rank or search with this net: starter, a file, or triton://HOST:PORT/NAME.",
)
@single_option(
    "--game", type=int, help="With --turn: FILE is a dataset, and this is one of its games."
)
@single_option("--turn", type=int, help="The turn of that game, counted from 0.")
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
    from engine.scrabble.notation.cgp import cgp_operations
    from engine.text import content_lines
    from workers.scrabble.lexicon_choice import find_by_name

    source = "standard input" if file == "-" else file
    is_piped = file == "-"
    data = (
        sys.stdin.buffer.read(POSITIONS.size + 1) if is_piped else read_file(Path(file), POSITIONS)
    )
    with explained(source):
        lines = content_lines(data, POSITIONS)
        if not (first := next(lines, None)):
            raise InputError("it holds no position")
    if (
        setup["lexicon"] is None
        and (name := cgp_operations(first[1]).get("lex", "builtin")) != "builtin"
    ):
        setup = setup | {"lexicon": find_by_name(name)}
    analyzer = rackmill.Analyzer(**setup)
    for index, (number, cgp) in enumerate(chain([first], lines)):
        try:
            analysis = analyzer.analyze(cgp, **options)
        except PositionError as error:
            raise RackmillError(f"{source}, line {number}: {error}") from None
        if index == 0:
            click.echo(f"analyze: {analyzer}", err=True)
        yield analysis


def _without_nones(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None}


def _echo_table(analysis: "rackmill.Analysis") -> None:
    click.echo(analysis.cgp)
    if analysis.proved:
        click.echo(f"Proved: with best play the mover's spread changes by {analysis.value:+d}.")
    elif analysis.value is not None:
        click.echo(
            f"Not proved within --nodes: the mover's spread changes by about {analysis.value:+d}."
        )
    columns = [each for each in _COLUMNS if getattr(analysis.moves[0], each.field) is not None]
    click.echo(f"{'':>5}  {'move':<24}" + "".join(f"{c.heading:>{c.width}}" for c in columns))
    for rank, move in enumerate(analysis.moves, start=1):
        cells = (f"{c.text(getattr(move, c.field)):>{c.width}}" for c in columns)
        click.echo(f"{rank:>5}  {move.move:<24}{''.join(cells)}")
        draws = {"wins": move.winning_draws, "ties": move.tying_draws, "loses": move.losing_draws}
        for result, tiles in draws.items():
            if tiles:
                click.echo(f"{'':>9}{result} with {' '.join(tiles)}")
    click.echo()
