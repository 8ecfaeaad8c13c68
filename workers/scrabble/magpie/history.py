"""Tells MAGPIE the opponent's last move, so that it can infer the tiles that they kept.

MAGPIE infers only from a game that it has followed from the start. It is given a made-up one: any
moves that build the earlier board, and then the opponent's real move.
Each move's rack is just the tiles that it places, so the game shows nothing that is hidden.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from engine.scrabble.native import core
from engine.scrabble.position import BOARD_SIZE, RACK_SIZE, SQUARES, Move, Position
from engine.scrabble.words.tiles import BLANK, BLANK_FLAG, TileSet

_CENTRE = SQUARES // 2
_LINES = [range(row * BOARD_SIZE, (row + 1) * BOARD_SIZE) for row in range(BOARD_SIZE)]
_LINES += [range(column, SQUARES, BOARD_SIZE) for column in range(BOARD_SIZE)]


def tiles_placed(tiles: TileSet, move: Move | None) -> bytes:
    """Returns the rack tiles that a move put on the board: none for an exchange or a pass."""
    place, word, *_ = move.native if move else ("", "")
    return _as_on_rack(tiles.read(word.replace(".", ""))) if place else b""


def history_commands(tiles: TileSet, position: Position, last_move: Move) -> Iterator[str]:
    """The last move must have placed tiles."""
    board, rack = position.board, tiles_placed(tiles, last_move)
    last_squares, _ = core.squares_and_leave(tiles.native, rack, last_move.native)
    earlier = {square for square in range(SQUARES) if board[square]} - set(last_squares)
    yield "newgame"
    for word, new in (moves := list(_moves_that_fill(earlier))):
        row, column = divmod(word[0], BOARD_SIZE)
        letter, is_across = chr(ord("A") + column), word[1] == word[0] + 1
        place = f"{row + 1}{letter}" if is_across else f"{letter}{row + 1}"
        yield f"rack {tiles.spell(_as_on_rack(bytes(board[square] for square in new)))}"
        yield f"commit {place} {tiles.spell(board[square] for square in word)}"
    if len(moves) % 2 == 0:  # the opponent must be the second player, as they are in a CGP
        yield from (f"rack {tiles.spell(position.racks[0])}", "commit pass")
    yield from (f"rack {tiles.spell(rack)}", f"commit {last_move.text}")


def _moves_that_fill(squares: set[int]) -> Iterator[tuple[list[int], list[int]]]:
    """Yields the squares of each move's word and of its new tiles. The words may be phonies."""
    runs, filled = [run for line in _LINES for run in _runs(line, squares)], set[int]()
    while run := next(
        (r for r in runs if set(r) - filled and set(r) & (filled or {_CENTRE})), None
    ):
        anchor = min(set(run) & (filled or {_CENTRE}))
        new = sorted(set(run) - filled, key=lambda square: abs(square - anchor))[:RACK_SIZE]
        filled.update(new)
        yield next(word for word in _runs(run, filled) if anchor in word), new


def _runs(line: Sequence[int], squares: Collection[int]) -> list[list[int]]:
    """Returns each unbroken run of two or more of these squares along the line."""
    runs = (list(run) for is_in, run in groupby(line, key=squares.__contains__) if is_in)
    return [run for run in runs if len(run) > 1]


def _as_on_rack(codes: bytes) -> bytes:
    return bytes(BLANK if code & BLANK_FLAG else code for code in codes)
