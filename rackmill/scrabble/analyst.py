"""The command `analyze`, for positions and games of Scrabble."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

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
from rackmill.scrabble.analysis_results import Analysis
from rackmill.scrabble.analysis_text import echo_analysis, echo_review
from rackmill.scrabble.grading import grade_on_sims
from rackmill.scrabble.options import (
    AnalysisOptions,
    GameAnalysis,
    LexiconOptions,
    ScrabbleAnalyze,
    SearchOptions,
)
from rackmill.scrabble.views import echo_position
from schemas.stores.locations import is_remote
from workers.scrabble.lexicon_choice import find_by_name

grade = grade_on_sims


def can_analyze(file: PositionsFile, model: str | None) -> bool:
    return is_remote(file.name) or file.path.is_dir() or _is_gcg_file(file.path)


def analyze(file: PositionsFile, options: ScrabbleAnalyze, as_json: bool) -> None:
    is_stored = options.game is not None or _is_gcg_file(file.path)
    if options.out is not None and (options.turn is not None or not is_stored):
        raise RackmillError("--out is for a whole game: a GCG file, or a dataset with --game")
    if options.turn is not None and not is_stored:
        raise RackmillError("--turn is for a GCG file, or for a dataset with --game")
    asked = SearchOptions.among(options).given()
    asked["top"] = None if options.all else options.top or 10
    if is_stored and options.turn is None:
        return _review(options, asked, as_json)
    AnalysisOptions(**asked)  # checks the options now, so no position is blamed for them
    if options.turn is None:
        return _analyze_cgps(file, options, asked, as_json)
    analyzer = _stored_games_analyzer(options)
    analysis = analyzer.analyze_turn(options.file, options.game or 0, options.turn, **asked)
    return _echo(analyzer, analysis, as_json)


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
        _echo(analyzer, analysis, as_json)


def _echo(analyzer: Analyzer, analysis: Analysis, as_json: bool) -> None:
    if as_json:
        return echo_json(asdict(analysis, dict_factory=_without_nones))
    click.echo(analysis.cgp)
    echo_position(analyzer.position(analysis.cgp))
    return echo_analysis(analysis)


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
    return echo_json(review) if as_json else echo_review(review)


def _without_nones(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in fields if value is not None}
