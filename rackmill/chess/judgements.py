"""An engine's judgement of a position. The coach derives all that it says from these."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from engine.chess.board import Board
from engine.chess.players import UciPlayer
from rackmill.chess.material import Pieces, after_captures, after_line, lead, pieces_on
from workers.chess.uci_engines import UciEngine, chance_of

_REMEMBERED = 4096
# The limits of a search: of a position of the game, and of one that only might have come up.
DEPTH, NODES = 18, 1_500_000
_GLANCE_DEPTH, _GLANCE_NODES = 10, 50_000
# Losing material means losing this many pawns. An engine agrees if its score drops this far.
LOST_PAWNS, LOST_CENTIPAWNS = 2, 80
# With a lead this large, an engine scores all winning moves alike, and may give away a queen.
_LOPSIDED_CENTIPAWNS = 400


class Judgement(NamedTuple):
    """The figures are for the side to move."""

    chance: float  # the expected score, where a draw is worth a half
    centipawns: int
    mate: int | None  # in this many moves; negative if the side to move is mated
    best: str | None  # None if the game has ended
    pieces: Pieces  # at the end of the best line

    @property
    def is_lopsided(self) -> bool:
        return abs(self.centipawns) >= _LOPSIDED_CENTIPAWNS


class Analyst:
    """Judges each position once, so that the moves before and after it agree on its value."""

    def __init__(self, player: UciPlayer) -> None:
        self._player, self._glancer = (
            player,
            replace(player, depth=_GLANCE_DEPTH, nodes=_GLANCE_NODES),
        )
        self._searched = lru_cache(_REMEMBERED)(_search)

    def judge(self, board: Board, has_ended: bool) -> Judgement:
        if has_ended:
            return _final_judgement(board)
        found = self._searched(self._player, board.start, tuple(board.moves), ())
        if found.best and found.is_lopsided and not found.mate and self.hangs(board, found.best):
            return self._keeping_material(board, found)
        return found

    def glance(self, board: Board) -> Judgement:
        """Judges a position quickly, for a remark that shows no figure."""
        if board.ending:
            return _final_judgement(board)
        return self._searched(self._glancer, board.start, tuple(board.moves), ())

    def hangs(self, board: Board, move: str) -> Pieces | None:
        """Returns the pieces that are left if the move simply gives some away, or else None."""
        later, is_white = board.after(move), board.white_to_move
        least = lead(pieces_on(board), is_white) - LOST_PAWNS
        capture, pieces = after_captures(later)
        if not capture or lead(pieces, is_white) > least:
            return None
        answer = self.glance(later.after(capture))  # the capture may be a mistake
        if (answer.mate or 0) > 0 or lead(answer.pieces, is_white) > least:
            return None
        return pieces

    def _keeping_material(self, board: Board, first: Judgement) -> Judgement:
        """Prefers a move that hangs nothing, if the engine thinks it about as good."""
        is_white = board.white_to_move
        least = lead(pieces_on(board), is_white) - LOST_PAWNS
        safe = tuple(
            move
            for move in board.legal_moves
            if lead(after_captures(board.after(move))[1], is_white) > least
        )
        second = self._searched(self._player, board.start, tuple(board.moves), safe)
        return second if second.centipawns > first.centipawns - LOST_CENTIPAWNS else first


def _search(player: UciPlayer, start: str, moves: Sequence[str], among: Sequence[str]) -> Judgement:
    board = Board(start, moves)
    with UciEngine(player) as engine:
        found = engine.search(board, among)
    centipawns = found.centipawns or 0
    pieces = after_line(board, found.line)
    return Judgement(chance_of(centipawns), centipawns, found.mate, found.move, pieces)


def _final_judgement(board: Board) -> Judgement:
    chance = 0.0 if board.ending == "checkmate" else 0.5
    return Judgement(chance, 0, None, None, pieces_on(board))
