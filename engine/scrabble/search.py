"""Move lists and endgames of single positions."""

import sys
from functools import cached_property
from typing import Any, NamedTuple

from engine.scrabble.native import core
from engine.scrabble.position import Move, Position
from engine.scrabble.words.lexicon import Lexicon


class Endgame(NamedTuple):
    move: Move
    value: int  # the mover's change in spread from here to the end
    cut_short: bool  # it ran out of nodes


class EndgameLimits(NamedTuple):
    """The defaults give the exact solver. core/search/endgame.h explains each field."""

    plies: int = core.NO_LIMIT
    worst: int = -core.NO_LIMIT
    best: int = core.NO_LIMIT
    moves: int = sys.maxsize
    width: int = sys.maxsize
    nodes: int = sys.maxsize
    greedy_replies: bool = False

    @property
    def native(self) -> core.EndgameLimits:
        return core.EndgameLimits(*self)


OUTCOME_ONLY = EndgameLimits(worst=-1, best=1)  # tells only a win from a draw from a loss


class Searcher:
    """Searches single positions. It holds scratch space, so each thread needs its own."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self._lexicon,)

    @cached_property
    def _native(self) -> core.Searcher:
        return core.Searcher(self._lexicon.tables)

    def moves(self, position: Position, top: int | None = None) -> list[Move]:
        """Lists moves, best first. A pass is listed only when no other move is possible."""
        limit = sys.maxsize if top is None else min(top, sys.maxsize)
        return [Move.from_native(fields) for fields in self._native.top_moves(position, limit)]

    def moves_plainly(self, position: Position) -> list[Move]:
        """Lists the same moves as `moves`, with the slow generator that checks the tuned one."""
        return [Move.from_native(fields) for fields in self._native.all_moves_plainly(position)]

    def solve(self, position: Position, nodes: int | None = None) -> Endgame:
        """Solves an endgame. The result is exact unless `cut_short` is set."""
        return _endgame(*self._native.solve_endgame(position, nodes or sys.maxsize))

    def quick_endgame(self, position: Position, plies: int) -> Endgame:
        """Runs the search used in games. A winning value is only a lower bound."""
        return self._search(position, core.EndgameLimits.quick(plies))

    def endgame_outcome(self, position: Position, plies: int) -> Endgame:
        """Tries every move to this depth. The value only tells a win from a draw from a loss."""
        return self._search(position, OUTCOME_ONLY._replace(plies=plies).native)

    def _search(self, position: Position, limits: core.EndgameLimits) -> Endgame:
        return _endgame(*self._native.search_endgame(position, limits))


def _endgame(move: tuple[str, str, int, float], value: int, cut_short: bool) -> Endgame:
    return Endgame(Move.from_native(move), value, cut_short)
