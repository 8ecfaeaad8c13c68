"""The `analyze` subcommand. The input or the net says which game it is for."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from engine.errors import InputError, RackmillError, explained
from engine.files import read_file
from engine.input_limits import POSITIONS
from engine.options import flag_of
from rackmill.cli.chess.analyze import analyze_fens, is_fen
from rackmill.cli.flags import flags, json_option, single_option
from rackmill.cli.scrabble.analyze import analyze_cgps, analyze_stored, holds_gcg
from rackmill.options import ForeignNetOptions, LexiconOptions
from rackmill.scrabble.options import AnalysisOptions


@click.command()
@click.argument("file")
@click.option("--all", "list_all", is_flag=True, help="List every move, as for chess.")
@single_option(
    "--model",
    metavar="MODEL",
    help="Rank or search with this net: starter, chess-starter, a file, or triton://HOST:PORT/NAME.",
)
@single_option("--elo", type=int, help="For chess: the mover's rating. Default: 1500.")
@single_option("--opponent-elo", type=int, help="Default: the same.")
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
    **given: Any,
) -> None:
    """Rank the moves of each position in FILE, or go through a game of Scrabble.

    FILE has one CGP or FEN a line, and - reads standard input. Or it is a GCG file, or with --game
    a dataset.
    """
    has_top = click.get_current_context().get_parameter_source("top") is not ParameterSource.DEFAULT
    if list_all and has_top:
        raise RackmillError("--top and --all exclude each other; drop one")
    given |= {"top": None} if list_all else {}
    ratings = {name: given.pop(name) for name in ("elo", "opponent_elo")}
    is_stored = game is not None or holds_gcg(file)
    if out is not None and (turn is not None or not is_stored):
        raise RackmillError("--out is for a whole game: a GCG file, or a dataset with --game")
    if turn is not None and not is_stored:
        raise RackmillError("a stored game needs --game and --turn")
    AnalysisOptions.among(given if not is_stored or turn is not None else {})
    if is_stored:
        _refuse(ratings, "chess, whose positions it reads as FENs")
        return analyze_stored(file, game or 0, turn, out, as_json, given)

    if Path(file).is_dir():
        raise RackmillError(f"{file} is a folder; name one of a dataset's games with --game")
    if ".pgn" in Path(file).name.lower():
        raise RackmillError("analyze reads FENs; to go through a PGN, open it in rackmill play")
    source = "standard input" if file == "-" else file
    first, lines = _lines(file, source)
    if not (is_fen(first) or _is_for_chess(given["model"])):
        _refuse(ratings, "chess, and these are not FENs")
        return analyze_cgps(source, lines, as_json, given)
    top, model = given.pop("top"), given.pop("model")
    _refuse(given, "Scrabble")
    return analyze_fens(source, lines, top if has_top else None, as_json, model=model, **ratings)


def _lines(file: str, source: str) -> tuple[str, Iterator[tuple[int, str]]]:
    """Returns the first line, and all the lines with their numbers."""
    from engine.text import content_lines

    is_piped = file == "-"
    data = (
        sys.stdin.buffer.read(POSITIONS.size + 1) if is_piped else read_file(Path(file), POSITIONS)
    )
    with explained(source):
        lines = content_lines(data, POSITIONS)
        if not (first := next(lines, None)):
            raise InputError("it holds no position")
    return first[1], chain([first], lines)


def _is_for_chess(model: str | None) -> bool:
    from workers.chess.nets import is_chess_net

    return model is not None and is_chess_net(model)


def _refuse(options: dict[str, Any], game: str) -> None:
    for name in (name for name, value in options.items() if value not in (None, False)):
        raise RackmillError(f"{flag_of(name)} is for {game}; leave it out")
