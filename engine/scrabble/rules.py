"""Checks and plays single moves, as people write them."""

import re

from engine.errors import InputError
from engine.scrabble.native import core
from engine.scrabble.position import RACK_SIZE, Move, Position, Situation
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet

_WRITTEN = re.compile(
    r"(?i)pass|-|(?:exch\w*\s+|-)(?P<thrown>\S+)|(?P<place>\w{2,3})[\s.]\s*(?P<word>\S+)"
)


def checked_move(
    lexicon: Lexicon, position: Position, text: str, allows_phonies: bool = False
) -> Move:
    """Parses a move and returns it with its score and equity. Raises InputError if it is illegal.

    The text may spell out the letters played through.
    """
    place, word = split_move(text)
    return Move.from_native(
        core.checked_move(lexicon.native, position, place, word, allows_phonies)
    )


def split_move(text: str) -> tuple[str, str]:
    """Returns a move's place and its tiles. An exchange has no place, and a pass has neither."""
    if not (text.isprintable() and (found := _WRITTEN.fullmatch(text.strip()))):
        raise InputError("expected a move such as '8D WORd', 'exch QV' or 'pass'")
    return (found["place"] or "").upper(), found["word"] or (found["thrown"] or "").upper()


def after_move(tiles: TileSet, before: Situation, move: Move, seed: int) -> tuple[Situation, bool]:
    """Returns the opponent's situation, and whether the game is over."""
    fields, is_over = core.after_move(tiles.native, before.position, move.native, seed)
    place, word, *_ = move.native
    is_bingo = place and len(tiles.read(word.replace(".", ""))) == RACK_SIZE
    since = 0 if is_bingo else before.own_turns_since_bingo + 1
    return Situation(Position(*fields), move, since, before.turns_since_bingo), is_over


def effect_of(tiles: TileSet, position: Position, move: Move) -> tuple[tuple[int, ...], str, str]:
    """Returns a key for comparing moves. A one-tile play has the same key across and down."""
    squares, leave = core.squares_and_leave(tiles.native, position.racks[0], move.native)
    return tuple(squares), leave, move.native[1].replace(".", "") if squares else ""
