"""The command `analyze`, for positions and games of Scrabble."""

import re
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import click

import rackmill
from engine.errors import PositionError, RackmillError
from engine.options import declared, flag_of
from engine.scrabble.notation.cgp import cgp_operations
from engine.scrabble.notation.gcg_reading import is_gcg
from engine.text import text_head
from rackmill.positions_file import PositionsFile
from rackmill.printing import echo_json
from rackmill.scrabble.analysis import Analyzer
from rackmill.scrabble.analysis_results import Analysis, AnalyzedMove
from rackmill.scrabble.grading import grade_on_sims
from rackmill.scrabble.options import (
    AnalysisOptions,
    GameAnalysis,
    LexiconOptions,
    ScrabbleAnalyze,
    SearchOptions,
)
from rackmill.scrabble.reviewing import player_summary, verdict_cells
from schemas.stores.locations import is_remote
from workers.scrabble.lexicon_choice import find_by_name

grade = grade_on_sims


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


def can_analyze(file: PositionsFile, model: str | None) -> bool:
    return is_remote(file.name) or file.path.is_dir() or _is_gcg_file(file.path)


def analyze(file: PositionsFile, options: ScrabbleAnalyze, as_json: bool) -> None:
    is_stored = options.game is not None or _is_gcg_file(file.path)
    if options.out is not None and (options.turn is not None or not is_stored):
        raise RackmillError("--out is for a whole game: a GCG file, or a dataset with --game")
    if options.turn is not None and not is_stored:
        raise RackmillError("a stored game needs --game and --turn")
    asked = SearchOptions.among(options).given()
    asked["top"] = None if options.all else options.top or 10
    if is_stored and options.turn is None:
        return _review(options, asked, as_json)
    AnalysisOptions(**asked)  # checks the options now, so no position is blamed for them
    if options.turn is None:
        return _analyze_cgps(file, options, asked, as_json)
    if file.path.is_file():
        raise RackmillError("--turn needs a dataset; import a GCG file to make one")
    where = options.file, options.game or 0, options.turn
    return _echo(_stored_games_analyzer(options).analyze_turn(*where, **asked), as_json)


def _analyze_cgps(
    file: PositionsFile, options: ScrabbleAnalyze, asked: dict[str, Any], as_json: bool
) -> None:
    lexicon, analyzers = "builtin", {}
    for number, cgp in file.lines():
        if options.lexicon is None:
            lexicon = cgp_operations(cgp).get("lex", lexicon)
        if is_first := lexicon not in analyzers:
            analyzers[lexicon] = _analyzer(lexicon, options)
        analyzer = analyzers[lexicon]
        try:
            analysis = analyzer.analyze(cgp, **asked)
        except PositionError as error:
            raise RackmillError(f"{file}, line {number}: {error}") from None
        if is_first:
            click.echo(f"analyze: {analyzer}", err=True)
        _echo(analysis, as_json)


def _echo(analysis: Analysis, as_json: bool) -> None:
    if as_json:
        return echo_json(asdict(analysis, dict_factory=_without_nones))
    return _echo_table(analysis)


def _is_gcg_file(path: Path) -> bool:
    return path.is_file() and is_gcg(text_head(path))


def _stored_games_analyzer(options: ScrabbleAnalyze) -> Analyzer:
    if (path := Path(options.file)).is_file():
        named = re.search(r"(?im)^#lexicon\s+(\S+)", text_head(path))
        return _analyzer(named[1] if named else None, options)
    if LexiconOptions.among(options).given():
        raise RackmillError("a stored game brings its own lexicon")
    return Analyzer.of_dataset(options.file, model=options.model, any_lexicon=options.any_lexicon)


def _analyzer(files_lexicon: str | None, options: ScrabbleAnalyze) -> Analyzer:
    files = LexiconOptions.among(options).given()
    if files_lexicon and files_lexicon != "builtin" and "lexicon" not in files:
        files["lexicon"] = find_by_name(files_lexicon)
    return Analyzer(**files, model=options.model, any_lexicon=options.any_lexicon)


def _review(options: ScrabbleAnalyze, asked: dict[str, Any], as_json: bool) -> None:
    taken = {each.name for each in declared(GameAnalysis)}
    if unused := [name for name, value in asked.items() if value and name not in taken]:
        raise RackmillError(f"{flag_of(unused[0])} is for one position; add --turn")
    if options.out is not None and not options.out.endswith(".html"):
        raise RackmillError(f"the page's name must end in .html, unlike {options.out}")
    analyzer = _stored_games_analyzer(options)
    click.echo(f"analyze: {analyzer}", err=True)
    search = {name: asked[name] for name in taken & asked.keys()}
    review = analyzer.analyze_game(options.file, options.game or 0, **search)
    if options.out is not None:
        click.echo(f"analyze: the page is {rackmill.report(review, options.out)}", err=True)
    if as_json:
        return echo_json(review)
    headings = f"{'win %':>7}{'lost':>8}{'luck':>7}"
    click.echo(f"{'turn':>4}  {'player':<14}{'played':<22}{'best':<22}{headings}")
    for each in review.turns:
        best, win, lost, luck = verdict_cells(each)
        figures = f"{win:>7}{lost:>8}{luck:>7}"
        player = each.player[:13]
        click.echo(f"{each.turn:>4}  {player:<14}{each.played:<22}{best:<22}{figures}".rstrip())
    for seat in (0, 1):
        click.echo(player_summary(review, seat))
    return click.echo(f"Judged by {review.method}.")


def _without_nones(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None}


def _echo_table(analysis: Analysis) -> None:
    click.echo(analysis.cgp)
    if analysis.proved:
        click.echo(f"Proved: with best play the mover's spread changes by {analysis.value:+d}.")
    elif analysis.value is not None:
        click.echo(
            f"Not proved within --nodes: the mover's spread changes by about {analysis.value:+d}."
        )
    columns = [each for each in _COLUMNS if getattr(analysis.moves[0], each.field) is not None]
    click.echo(f"{'':>5}  {'move':<24}" + "".join(f"{c.heading:>{c.width}}" for c in columns))
    rows: list[tuple[object, AnalyzedMove]] = list(enumerate(analysis.moves, start=1))
    if analysis.played and analysis.played not in analysis.moves:
        rows.append(("", analysis.played))
    for rank, move in rows:
        values = (getattr(move, column.field) for column in columns)
        cells = (
            f"{'' if v is None else c.text(v):>{c.width}}"
            for c, v in zip(columns, values, strict=True)
        )
        line = f"{rank:>5}  {move.move:<24}{''.join(cells)}{'  played' if move.played else ''}"
        click.echo(line.rstrip())
        draws = {"wins": move.winning_draws, "ties": move.tying_draws, "loses": move.losing_draws}
        for result, tiles in draws.items():
            if tiles:
                click.echo(f"{'':>9}{result} with {' '.join(tiles)}")
    click.echo()
