"""`show`, for a game of chess."""

import click
import pyarrow as pa

from engine.chess.stored_games import StoredGames
from engine.errors import RackmillError
from rackmill.chess.exporting import pgn_texts
from schemas.dataset import Dataset


def show_chess(dataset: Dataset, game: pa.Table, turn: int | None, pgn: bool, fen: bool) -> None:
    whole = StoredGames(game).board(0)
    plies = len(whole.moves)
    if turn is not None and not 0 <= turn <= plies:
        raise RackmillError(f"the game has turns 0 to {plies}, not {turn}")
    if fen:
        shown = range(plies + 1) if turn is None else [turn]
        return click.echo("\n".join(whole.before(ply).fen for ply in shown))
    (text,) = pgn_texts(dataset.manifest, game)
    if pgn:
        return click.echo(text.encode(), nl=False)
    board = whole.before(plies if turn is None else turn)
    for rank, squares in zip(range(8, 0, -1), board.diagram, strict=True):
        click.echo(f"{rank}  {' '.join(squares)}")
    safe = "".join(each if each.isprintable() or each == "\n" else " " for each in text)
    return click.echo(f"   a b c d e f g h\n\n{board.fen}\n\n{safe.rstrip()}")
