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
def show(dataset: str, game: int, turn: int | None, gcg: bool, cgp: bool) -> None:
    """Show a game's board and moves. GAME is its number, counted from 0, or its game_id."""
    from rackmill.cli.scrabble.board import print_game
    from rackmill.scrabble.stored_game import GameFinder
    from schemas.dataset import Dataset

    if gcg and (cgp or turn is not None):
        raise RackmillError("--gcg prints the whole game; drop --cgp and --turn")
    stored = GameFinder(Dataset(dataset)).game(game)
    if gcg:
        click.echo(stored.gcg().encode(), nl=False)
    elif cgp:
        for shown in range(stored.turns) if turn is None else [turn]:
            click.echo(stored.cgp(shown))
    else:
        print_game(stored, turn)
