"""`analyze`, for positions and games of Scrabble."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import click

import rackmill
from engine.errors import PositionError, RackmillError
from engine.options import declared, flag_of
from rackmill.cli.flags import (
    echo_json,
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


def analyze_stored(
    source: str, game: int, turn: int | None, out: str | None, as_json: bool, given: dict[str, Any]
) -> None:
    if turn is None:
        return _review(source, game, out, as_json, given)
    if Path(source).is_file():
        raise RackmillError("--turn needs a dataset; import a GCG file to make one")
    setup, options = _split(given)
    return _echo(_analyzer_of(source, setup).analyze_turn(source, game, turn, **options), as_json)


def analyze_cgps(
    source: str, lines: Iterable[tuple[int, str]], as_json: bool, given: dict[str, Any]
) -> None:
    from engine.scrabble.notation.cgp import cgp_operations

    (setup, options), analyzer = _split(given), None
    for number, cgp in lines:
        is_first = analyzer is None
        analyzer = analyzer or _analyzer_for(cgp_operations(cgp).get("lex", "builtin"), setup)
        try:
            analysis = analyzer.analyze(cgp, **options)
        except PositionError as error:
            raise RackmillError(f"{source}, line {number}: {error}") from None
        if is_first:
            click.echo(f"analyze: {analyzer}", err=True)
        _echo(analysis, as_json)


def _split(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Returns the options of the analyzer, and those of each analysis."""
    options = vars(AnalysisOptions.among(given))
    return {name: value for name, value in given.items() if name not in options}, options


def _echo(analysis: "rackmill.Analysis", as_json: bool) -> None:
    if as_json:
        return echo_json(asdict(analysis, dict_factory=_without_nones))
    return _echo_table(analysis)


def holds_gcg(file: str) -> bool:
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
    from rackmill.scrabble.reviewing import verdict_cells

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
    click.echo(f"{'turn':>4}  {'player':<14}{'played':<22}{'best':<22}{'win %':>7}{'lost':>8}")
    for each in review.turns:
        best, win, lost = verdict_cells(each)
        figures = f"{win:>7}{lost:>8}"
        player = each.player[:13]
        click.echo(f"{each.turn:>4}  {player:<14}{each.played:<22}{best:<22}{figures}".rstrip())
    for player, score, total in zip(
        review.players, review.final_scores, review.win_lost, strict=True
    ):
        click.echo(f"{player}: {score} points, {100 * total:.1f} win points lost")
    return click.echo(f"Judged by {review.method}.")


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
