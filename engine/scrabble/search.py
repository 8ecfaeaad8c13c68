"""Move lists and endgame searches for single positions."""

import sys
from typing import NamedTuple

from engine.scrabble.native import core
from engine.scrabble.position import Move, Position
from engine.scrabble.words.lexicon import Lexicon


class Endgame(NamedTuple):
    move: Move
    value: int  # the mover's change in spread from here to the end


class Searcher:
    """Holds the searches' scratch space, so each thread needs its own."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._native = core.Searcher(lexicon.tables)

    def moves(self, position: Position, top: int | None = None) -> list[Move]:
        """Lists moves, best first. A pass is listed only when no other move is possible."""
        limit = sys.maxsize if top is None else min(top, sys.maxsize)
        return [Move.from_native(fields) for fields in self._native.top_moves(position, limit)]

    def moves_plainly(self, position: Position) -> list[Move]:
        """Lists the same moves as `moves`, with the slow generator that checks the tuned one."""
        return [Move.from_native(fields) for fields in self._native.all_moves_plainly(position)]

    def solve(self, position: Position) -> Endgame:
        return self._search(position, core.EndgameLimits())

    def quick_endgame(self, position: Position, plies: int) -> Endgame:
        """Runs the search used in games. A winning value is only a lower bound."""
        return self._search(position, core.EndgameLimits.quick(plies))

    def endgame_outcome(self, position: Position, plies: int) -> Endgame:
        """Tries every move to this depth. The value only tells a win from a draw from a loss."""
        return self._search(position, core.EndgameLimits.outcome(plies))

    def _search(self, position: Position, limits: core.EndgameLimits) -> Endgame:
        fields, value = self._native.search_endgame(position, limits)
        return Endgame(Move.from_native(fields), value)
