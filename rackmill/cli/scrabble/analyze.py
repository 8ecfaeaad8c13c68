"""The `analyze` subcommand."""

import re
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
from engine.options import declared, flag_of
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
    GameAnalysis,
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
    _Column("opp_score", "reply", 7, "{:.1f}".format),
    _Column("opp_bingo", "bingo %", 9, lambda chance: f"{100 * chance:.1f}"),
    _Column("static_rank", "static rank", 13, str),
    _Column("value", "value", 7, "{:+d}".format),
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
    "--game", type=int, help="FILE is a dataset or a GCG file, and this is one of its games."
)
@single_option("--turn", type=int, help="One turn of a dataset's game, counted from 0.")
@single_option("--out", metavar="NAME.html", help="Also write a whole game's analysis as a page.")
@flags(AnalysisOptions)
@flags(LexiconOptions)
@flags(ForeignNetOptions)
@json_option
def analyze(
    file: str,
    list_all: bool,
    game: int | None,
    turn: int | None,
    out: str | None,
    as_json: bool,
    **setup: Any,
) -> None:
    """Rank the moves of each position in FILE, or go through a game.

    FILE has one CGP a line, and - reads standard input. Or it is a GCG file, or with --game a
    dataset.
    """
    top_source = click.get_current_context().get_parameter_source("top")
    if list_all and top_source is not ParameterSource.DEFAULT:
        raise RackmillError("--top and --all exclude each other; drop one")
    if turn is None and (game is not None or _holds_gcg(file)):
        return _review(file, game or 0, out, as_json, setup | {"top": None} if list_all else setup)
    if out is not None:
        raise RackmillError("--out is for a whole game: a GCG file, or a dataset with --game")
    options = vars(AnalysisOptions.among(setup | {"top": None} if list_all else setup))
    setup = {name: value for name, value in setup.items() if name not in options}
    if game is None and turn is None:
        analyses = _analyze_lines(file, setup, options)
    elif game is None or turn is None or Path(file).is_file():
        raise RackmillError("--turn needs a dataset and --game; import a GCG file to make one")
    else:
        analyses = iter([_analyzer_of(file, setup).analyze_turn(file, game, turn, **options)])
    for analysis in analyses:
        if as_json:
            echo_json(asdict(analysis, dict_factory=_without_nones))
        else:
            _echo_table(analysis)
    return None


def _holds_gcg(file: str) -> bool:
    from engine.scrabble.notation.gcg_reading import is_gcg
    from engine.text import text_head

    return Path(file).is_file() and is_gcg(text_head(Path(file)))


def _analyzer_of(source: str, setup: dict[str, Any]) -> "rackmill.Analyzer":
    from engine.text import text_head

    if Path(source).is_file():
        named = re.search(r"(?im)^#lexicon\s+(\S+)", text_head(Path(source)))
        return _analyzer_for(named[1] if named else "builtin", setup)
    if any(setup[name] for name in ("lexicon", "leaves", "tiles")):
        raise RackmillError("a stored game brings its own lexicon")
    model, any_lexicon = setup["model"], setup["any_lexicon"]
    return rackmill.Analyzer.of_dataset(source, model=model, any_lexicon=any_lexicon)


def _analyzer_for(lexicon_name: str, setup: dict[str, Any]) -> "rackmill.Analyzer":
    from workers.scrabble.lexicon_choice import find_by_name

    if setup["lexicon"] is None and lexicon_name != "builtin":
        setup = setup | {"lexicon": find_by_name(lexicon_name)}
    return rackmill.Analyzer(**setup)


def _review(source: str, game: int, out: str | None, as_json: bool, given: dict[str, Any]) -> None:
    searches, own = (
        {each.name for each in declared(kind)} for kind in (AnalysisOptions, GameAnalysis)
    )
    for name in sorted(name for name in searches - own if given[name]):
        raise RackmillError(f"{flag_of(name)} is for one position; add --turn")
    if out is not None and not out.endswith(".html"):
        raise RackmillError(f"the page's name must end in .html, unlike {out}")
    analyzer = _analyzer_of(source, {n: value for n, value in given.items() if n not in searches})
    click.echo(f"analyze: {analyzer}", err=True)
    review = analyzer.analyze_game(source, game, **{name: given[name] for name in searches & own})
    if out is not None:
        click.echo(f"analyze: the page is {rackmill.report(review, out)}", err=True)
    if as_json:
        return echo_json(review)
    click.echo(f"{'turn':>4}  {'player':<14}{'played':<22}{'best':<22}{'win %':>7}{'lost':>7}")
    for each in review.turns:
        best = "(not recorded)" if each.best is None else each.best * (each.best != each.played)
        figures = "" if each.win is None else f"{100 * each.win:>7.1f}"
        figures += f"{100 * each.win_lost:>7.1f}" if each.win_lost else ""
        player = each.player[:13]
        click.echo(f"{each.turn:>4}  {player:<14}{each.played:<22}{best:<22}{figures}".rstrip())
    for player, score, lost in zip(
        review.players, review.final_scores, review.win_lost, strict=True
    ):
        click.echo(f"{player}: {score} points, {100 * lost:.1f} win points lost")
    return click.echo(f"Judged by {review.method}.")


def _analyze_lines(
    file: str, setup: dict[str, Any], options: dict[str, Any]
) -> Iterator["rackmill.Analysis"]:
    from engine.scrabble.notation.cgp import cgp_operations
    from engine.text import content_lines

    source = "standard input" if file == "-" else file
    is_piped = file == "-"
    data = (
        sys.stdin.buffer.read(POSITIONS.size + 1) if is_piped else read_file(Path(file), POSITIONS)
    )
    with explained(source):
        lines = content_lines(data, POSITIONS)
        if not (first := next(lines, None)):
            raise InputError("it holds no position")
    analyzer = _analyzer_for(cgp_operations(first[1]).get("lex", "builtin"), setup)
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
    rows: list[tuple[object, rackmill.AnalyzedMove]] = list(enumerate(analysis.moves, start=1))
    if analysis.played and analysis.played not in analysis.moves:
        rows.append(("", analysis.played))
    for rank, move in rows:
        values = (getattr(move, column.field) for column in columns)
        cells = (
            f"{'' if v is None else c.text(v):>{c.width}}"
            for c, v in zip(columns, values, strict=True)
        )
        line = f"{rank:>5}  {move.move:<24}{''.join(cells)}{'  played' * bool(move.played)}"
        click.echo(line.rstrip())
        draws = {"wins": move.winning_draws, "ties": move.tying_draws, "loses": move.losing_draws}
        for result, tiles in draws.items():
            if tiles:
                click.echo(f"{'':>9}{result} with {' '.join(tiles)}")
    click.echo()
