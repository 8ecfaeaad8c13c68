"""Shows games of Scrabble in the terminal. `cards.py` draws them for a report."""

from collections.abc import Sequence

import click
from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from engine.scrabble.notation.last_move import with_last_move
from engine.scrabble.position import BOARD_SIZE, move_text, premiums
from rackmill.scrabble.cards import game_cards as game_cards, match_cards as match_cards
from rackmill.scrabble.options import ScrabbleShow
from rackmill.scrabble.stored_game import GameFinder, StoredGame
from schemas.dataset import Dataset
from workers.scrabble.positions import Position

# Maps (letter, word) multipliers to the usual mark on plain-text boards, and a colour.
_EMPTY_SQUARES = {
    (1, 1): (".", "dim"),
    (2, 1): ("'", "cyan"),
    (3, 1): ('"', "blue"),
    (1, 2): ("-", "magenta"),
    (1, 3): ("=", "red"),
}


def show(dataset: Dataset, options: ScrabbleShow) -> None:
    game = GameFinder(dataset).game(options.game)
    if options.gcg:
        click.echo(game.gcg().encode(), nl=False)
    elif options.cgp:
        for turn in range(game.turns) if options.turn is None else [options.turn]:
            click.echo(with_last_move(game.cgp(turn), game.last_move(turn)))
    else:
        _print_game(game, options.turn)


def _print_game(game: StoredGame, before_turn: int | None) -> None:
    tiles = game.lexicon.tiles
    if before_turn is None:
        turns = game.turns
        ending = f"Final score: {game.row['first_score']} to {game.row['second_score']}"
    else:
        turns = before_turn
        position = game.position_before(turns)
        ending = f"To move: {tiles.spell(position.racks[0])}, with {position.bag} in the bag"
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"Game {game.number} in {game.lexicon.name}: {' against '.join(game.players)}")
    now, before = (tiles.spell_each(game.positions[at].board) for at in (turns, max(turns - 1, 0)))
    board = _board(now, before)
    console.print(Columns([board, _moves(game, turns)], padding=(0, 2)))
    console.print(ending)


def echo_position(position: Position) -> None:
    squares, (ours, theirs) = [tile for row in position.board for tile in row], position.scores
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(_board(squares, squares))
    console.print(
        f"To move: {position.rack}, at {ours} to {theirs}, with {position.bag} in the bag"
    )


def _board(board: Sequence[str], earlier_board: Sequence[str]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right")
    grid.add_row("", *(chr(ord("A") + column) for column in range(BOARD_SIZE)), style="dim")
    cells = [
        Text(tile.strip("[]"), "bold" if earlier else "bold reverse")
        if tile
        else Text(*_EMPTY_SQUARES[premium])
        for tile, earlier, premium in zip(board, earlier_board, premiums(), strict=True)
    ]
    for row in range(BOARD_SIZE):
        grid.add_row(Text(str(row + 1), "dim"), *cells[row * BOARD_SIZE : (row + 1) * BOARD_SIZE])
    return grid


def _moves(game: StoredGame, turns: int) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in ("turn", "rack", "move", "score", "total"):
        table.add_column(heading, justify="left" if heading in ("rack", "move") else "right")
    for turn in range(turns):
        rack, place, tiles, score = (
            game.row[name][turn] for name in ("rack", "place", "tiles", "score")
        )
        total = game.positions[turn].scores[0] + score
        table.add_row(str(turn), rack, move_text(place, tiles), str(score), str(total))
    return table
