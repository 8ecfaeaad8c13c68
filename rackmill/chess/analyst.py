"""The command `analyze`, for positions of chess."""

import re
from dataclasses import replace

import click

from engine.chess.board import START_FEN
from engine.errors import PositionError, RackmillError
from engine.options import given
from rackmill.chess.analysis import ChessAnalyzer
from rackmill.chess.grading import grade_on_games
from rackmill.chess.options import ChessAnalyze
from rackmill.positions_file import PositionsFile
from rackmill.printing import echo_json
from workers.chess.nets import is_chess_net

# This also matches a malformed FEN, so that the error is about chess and not Scrabble.
_FEN = re.compile(r"(position|fen|startpos)\b|\S*/\S* [wb]( |$)|([^/\s]+/){7}[^/\s]+( |$)")

grade = grade_on_games


def can_analyze(file: PositionsFile, model: str | None) -> bool:
    if ".pgn" in file.path.name.lower():
        raise RackmillError("analyze reads FENs; to go through a PGN, open it in rackmill play")
    _, first_line = next(file.lines())
    return bool(_FEN.match(first_line) or (model and is_chess_net(model)))


def analyze(file: PositionsFile, options: ChessAnalyze, as_json: bool) -> None:
    """Prints the analysis of each line: a FEN or `startpos`, with optional `moves`, as in UCI."""
    analyzer = ChessAnalyzer(**given(model=options.model))
    ratings = given(elo=options.elo, opponent_elo=options.opponent_elo)
    for number, line in file.lines():
        fen, _, moves = re.sub(r"^(position\s+)?(fen\s+)?", "", line).partition(" moves")
        try:
            found = analyzer.analyze(
                START_FEN if fen.strip() == "startpos" else fen,
                moves=moves.split(),
                **ratings,
            )
        except PositionError as error:
            raise RackmillError(f"{file}, line {number}: {error}") from None
        found = replace(found, moves=found.moves[: options.top])
        if as_json:
            echo_json(found)
            continue
        click.echo(
            f"{found.fen}\nwin {found.win:.1%}, draw {found.draw:.1%}, loss {found.loss:.1%}"
        )
        for rank, move in enumerate(found.moves, start=1):
            click.echo(f"{rank:>5}  {move.san:<9}{move.move:<7}{move.probability:>7.1%}")
        click.echo()
