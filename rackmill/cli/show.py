"""The `show` subcommand."""

import click

from engine.errors import RackmillError
from rackmill.cli.flags import single_option


@click.command()
@click.argument("dataset")
@click.argument("game", type=int, default=0)
@single_option("--turn", type=int, help="Show the position before this turn, counted from 0.")
@click.option("--gcg", is_flag=True, help="Print the game as GCG.")
@click.option("--cgp", is_flag=True, help="Print a CGP for each turn, or for --turn alone.")
@click.option("--pgn", is_flag=True, help="Print a game of chess as PGN.")
@click.option("--fen", is_flag=True, help="Print its FEN at each turn, or at --turn alone.")
def show(
    dataset: str, game: int, turn: int | None, gcg: bool, cgp: bool, pgn: bool, fen: bool
) -> None:
    """Show a game's board and moves. GAME is its number, counted from 0, or its game_id."""
    from rackmill.cli.chess.show import show_chess
    from rackmill.cli.scrabble.board import print_game
    from rackmill.scrabble.stored_game import GameFinder
    from schemas.chess.games import GAMES
    from schemas.dataset import Dataset

    if (gcg or pgn) and (cgp or fen or turn is not None):
        raise RackmillError("--gcg and --pgn print the whole game; drop --cgp, --fen and --turn")
    opened = Dataset(dataset)
    is_chess = opened.manifest.game == "chess"
    if (gcg or cgp) if is_chess else (pgn or fen):
        raise RackmillError("--gcg and --cgp are for Scrabble, and --pgn and --fen for chess")
    if is_chess:
        shard, number = opened.locate(game)
        row = opened.read_games(GAMES, shard).rows.slice(number - shard.first, 1)
        show_chess(opened, row, turn, pgn, fen)
        return
    stored = GameFinder(opened).game(game)
    if gcg:
        click.echo(stored.gcg().encode(), nl=False)
    elif cgp:
        for shown in range(stored.turns) if turn is None else [turn]:
            click.echo(stored.cgp(shown))
    else:
        print_game(stored, turn)
