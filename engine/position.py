"""Positions and moves, one at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.native import core

BOARD_SIZE = 15
SQUARES = BOARD_SIZE * BOARD_SIZE
RACK_SIZE = 7
SCORELESS_LIMIT = 6

# In the order of the core's MoveKind.
MOVE_KINDS = ("place", "exchange", "pass")


class Position(NamedTuple):
    board: bytes  # tile codes row by row, 0 for an empty square
    racks: Sequence[bytes]  # the mover's first, as with the scores
    scores: Sequence[int]
    scoreless: int  # passes and exchanges in a row
    bag: int


def premiums() -> list[tuple[int, int]]:
    """Each square's letter and word multiplier, row by row."""
    return core.premiums()


def move_text(kind: str, place: str, tiles: str) -> str:
    """`8D WO.d`, `exch ?AB` or `pass`."""
    return {"place": f"{place} {tiles}", "exchange": f"exch {tiles}", "pass": "pass"}[kind]
