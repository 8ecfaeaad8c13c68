"""Positions and moves, one at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.scrabble.native import core

BOARD_SIZE = 15
SQUARES = BOARD_SIZE * BOARD_SIZE
RACK_SIZE = 7
SCORELESS_LIMIT = 6

_History = tuple[tuple[str, str, int, float] | None, int, int]


class Position(NamedTuple):
    board: bytes  # tile codes row by row, 0 for an empty square
    racks: Sequence[bytes]  # the mover's rack comes first, as does the mover's score
    scores: Sequence[int]
    scoreless: int  # passes and exchanges in a row
    bag: int

    @property
    def has_partial_rack(self) -> bool:
        """Whether some of the mover's tiles are unknown."""
        return self.bag > 0 and len(self.racks[0]) < RACK_SIZE


class Move(NamedTuple):
    text: str
    score: int
    equity: float = 0.0

    @classmethod
    def from_native(cls, fields: tuple[str, str, int, float]) -> "Move":
        place, tiles, score, equity = fields
        return cls(move_text(place, tiles), score, equity)

    @property
    def native(self) -> tuple[str, str, int, float]:
        first, _, tiles = self.text.partition(" ")
        return "" if first in ("exch", "pass") else first, tiles, self.score, self.equity


class Situation(NamedTuple):
    """A position, with the facts about earlier turns that a net takes as input."""

    position: Position
    last_move: Move | None = None
    turns_since_bingo: int = 0  # counted for the opponent
    own_turns_since_bingo: int = 0  # the same count for the mover

    @classmethod
    def from_native(cls, position: Any, history: Any) -> "Situation":
        last, *since = history
        return cls(Position(*position), Move.from_native(last) if last else None, *since)

    def as_seen_by_mover(self) -> "Situation":
        """Leaves out the opponent's tiles, unless the bag is empty."""
        if not self.position.bag:
            return self
        return self._replace(position=self.position._replace(racks=(self.position.racks[0], b"")))

    @property
    def native_history(self) -> _History:
        last = self.last_move.native if self.last_move else None
        return last, self.turns_since_bingo, self.own_turns_since_bingo

    @property
    def native(self) -> tuple[Position, _History]:
        return self.position, self.native_history


def premiums() -> list[tuple[int, int]]:
    """Returns each square's letter and word multipliers, row by row."""
    return core.premiums()


def move_text(place: str, tiles: str) -> str:
    """Formats a move as `8D WO.d`, `exch ?AB` or `pass`."""
    return f"{place or 'exch'} {tiles}" if tiles else "pass"


def square_name(index: int) -> str:
    """Names a square by its column and row, as in `H8`."""
    row, column = divmod(index, BOARD_SIZE)
    return f"{chr(ord('A') + column)}{row + 1}"
