"""`rackmill analyze`, for chess."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.players import HIGHEST_ELO, LOWEST_ELO, STARTER, USUAL_ELO
from engine.errors import InputError, PositionError, check_range
from engine.files import FilePath
from rackmill.signatures import checks_types
from workers.chess.nets import forecasts, open_net


@dataclass(frozen=True, kw_only=True)
class ChessMove:
    move: str  # in UCI
    san: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class ChessAnalysis:
    fen: str
    moves: list[ChessMove]  # every legal move, likeliest first
    win: float  # these three are the mover's chances, between people of these ratings
    draw: float
    loss: float


class ChessAnalyzer:
    """Predicts the moves that people of a given rating play."""

    @checks_types
    def __init__(self, model: FilePath = STARTER) -> None:
        self._judge = open_net(os.fspath(model)).evaluator()

    @checks_types
    def analyze(
        self,
        fen: str,
        *,
        moves: Sequence[str] = (),
        elo: int = USUAL_ELO,
        opponent_elo: int | None = None,
    ) -> ChessAnalysis:
        """Analyze the position after `moves`, in SAN or UCI, which the net sees as its history."""
        conditions = Conditions(elo, elo if opponent_elo is None else opponent_elo)
        check_range("--elo", conditions.elo, LOWEST_ELO, HIGHEST_ELO)
        check_range("--opponent-elo", conditions.opponent_elo, LOWEST_ELO, HIGHEST_ELO)
        try:
            board = Board(fen.strip() or "?")
            for move in moves.split() if isinstance(moves, str) else moves:
                board.play(board.read(move))
        except InputError as error:
            raise PositionError(str(error)) from None
        if not board.legal_moves:
            is_mate = float(board.ending == "checkmate")
            return ChessAnalysis(fen=board.fen, moves=[], win=0.0, draw=1 - is_mate, loss=is_mate)
        ((chances, loss, draw, win),) = forecasts(self._judge, [board], [conditions])
        listed = [ChessMove(move=m, san=board.san(m), probability=p) for m, p in chances.items()]
        if board.ending == "insufficient material":
            loss, draw, win = 0.0, 1.0, 0.0
        return ChessAnalysis(fen=board.fen, moves=listed, win=win, draw=draw, loss=loss)
