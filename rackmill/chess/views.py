"""Shows games of chess in the terminal. `cards.py` draws them for a report."""

import click

from engine.chess.stored_games import StoredGames
from engine.errors import RackmillError
from rackmill.chess.cards import game_cards as game_cards, match_cards as match_cards
from rackmill.chess.options import ChessShow
from rackmill.chess.records import pgn_texts
from schemas.chess.games import GAMES
from schemas.dataset import Dataset


def show(dataset: Dataset, options: ChessShow) -> None:
    (shard, number), turn = dataset.locate(options.game), options.turn
    game = dataset.read_games(GAMES, shard).rows.slice(number - shard.first, 1)
    whole = StoredGames(game).board(0)
    plies = len(whole.moves)
    if turn is not None and not 0 <= turn <= plies:
        raise RackmillError(f"the game has turns 0 to {plies}, not {turn}")
    if options.fen:
        shown = range(plies + 1) if turn is None else [turn]
        return click.echo("\n".join(whole.before(ply).fen for ply in shown))
    (text,) = pgn_texts(dataset.manifest, game)
    if options.pgn:
        return click.echo(text.encode(), nl=False)
    board = whole.before(plies if turn is None else turn)
    for rank, squares in zip(range(8, 0, -1), board.diagram, strict=True):
        click.echo(f"{rank}  {' '.join(squares)}")
    safe = "".join(each if each.isprintable() or each == "\n" else " " for each in text)
    return click.echo(f"   a b c d e f g h\n\n{board.fen}\n\n{safe.rstrip()}")
