"""`rackmill analyze`."""

import warnings
from dataclasses import dataclass

from engine.cgp import cgp_operations, parse_cgp
from engine.lexicon import FilePath, Lexicon
from engine.position import Position
from engine.search import Move, Searcher
from rackmill.arguments import whole
from rackmill.errors import RackmillError, user_errors


@dataclass(frozen=True, kw_only=True)
class AnalyzedMove:
    move: str
    score: int
    equity: float


@dataclass(frozen=True, kw_only=True)
class Analysis:
    cgp: str
    moves: list[AnalyzedMove]  # best first
    value: int | None = None  # of a solved endgame: the mover's change in spread


class Analyzer:
    """Ranks the moves of positions in one lexicon. Use one on each thread."""

    @user_errors()
    def __init__(
        self,
        *,
        lexicon: FilePath | None = None,
        leaves: FilePath | None = None,
        tiles: FilePath | None = None,
    ) -> None:
        self._lexicon = Lexicon.load(lexicon, leaves, tiles)
        self._lexicon_was_named = lexicon is not None
        self._searcher = Searcher(self._lexicon)

    def __str__(self) -> str:
        return self._lexicon.describe()

    @user_errors()
    def analyze(self, cgp: str, *, top: int | None = 10, solve: bool = False) -> Analysis:
        """List the `top` moves by static equity, or all of them if it is None.

        With `solve`, the bag must be empty, and a move that reaches `value` comes first.
        """
        top = whole(top, "top")
        if top is not None and top < 1:
            raise RackmillError(f"top must be at least 1, not {top}")
        position = self._position(cgp)
        moves = self._searcher.moves(position, top)
        value = None
        if solve:
            best, value = self._searcher.solve(position)
            moves = [best, *(move for move in moves if move != best)][:top]
        return Analysis(cgp=cgp, moves=[_public(move) for move in moves], value=value)

    def _position(self, cgp: str) -> Position:
        named = cgp_operations(cgp).get("lex", self._lexicon.name)
        if named != self._lexicon.name:
            if not self._lexicon_was_named:
                raise RackmillError(
                    f"the position is for {named}: add --lexicon {named}.kwg, or --lexicon builtin"
                )
            # Files get renamed, so a lexicon chosen on purpose is believed.
            warnings.warn(
                f"a position for {named} is analyzed in {self._lexicon.name}", stacklevel=4
            )
        return parse_cgp(cgp, self._lexicon.tiles)


def _public(move: Move) -> AnalyzedMove:
    return AnalyzedMove(move=move.text, score=move.score, equity=move.equity)
