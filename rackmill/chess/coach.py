"""Comments on a move: how people play there, by the net, and how good it is, by an engine.

A chance is the mover's expected score, where a draw is worth a half.
"""

import math
from dataclasses import dataclass
from itertools import islice

from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.players import HIGHEST_ELO, UciPlayer
from workers.chess.nets import Forecast, forecasts
from workers.chess.uci_engines import CENTIPAWNS_A_LOGIT, UciEngine
from workers.nets.model import Judge

_STRONGER_BY, _LISTED = 500, 3
_MISTAKE, _BLUNDER = 0.08, 0.16  # the loss in expected score that earns each label
_CLEARLY_BETTER = 0.6
_LIKELY_REPLY, _WORTHWHILE_TRAP = 0.08, 0.25  # the share of people who play it, and who fall for it


@dataclass(frozen=True)
class Option:
    move: str
    san: str
    share: float  # the probability that a person plays it


@dataclass(frozen=True)
class Trap:
    replies: list[Option]  # each is a blunder
    share: float


@dataclass(frozen=True)
class Verdict:
    label: str  # "best", "good", "mistake" or "blunder"
    before: float
    after: float
    best: Option
    missed_trick: (
        bool  # the best move gets a clear advantage, and what people play instead does not
    )
    trap: Trap | None


@dataclass(frozen=True)
class Comment:
    played: Option
    usual: list[Option]
    stronger_elo: int
    stronger: list[Option]
    before: float  # by the net, between people of this rating
    after: float
    verdict: Verdict | None  # None without an engine


def comment_on(board: Board, elo: int, judge: Judge, analyst: UciPlayer | None) -> Comment:
    """Comments on the last of the board's moves."""
    earlier, move, stronger_elo = (
        board.before(-1),
        board.moves[-1],
        min(elo + _STRONGER_BY, HIGHEST_ELO),
    )
    told = [Conditions(rating, rating) for rating in (elo, stronger_elo, elo)]
    usual, stronger, replies = forecasts(judge, [earlier, earlier, board], told)
    verdict = None
    if analyst:
        with UciEngine(analyst) as engine:
            verdict = _verdict(engine, earlier, board, usual, replies)
    return Comment(
        played=Option(move, earlier.san(move), usual.moves[move]),
        usual=_options(earlier, usual),
        stronger_elo=stronger_elo,
        stronger=_options(earlier, stronger),
        before=usual.win + usual.draw / 2,
        after=_final_score(board) if board.ending else replies.loss + replies.draw / 2,
        verdict=verdict,
    )


def _options(board: Board, forecast: Forecast) -> list[Option]:
    return [Option(m, board.san(m), share) for m, share in islice(forecast.moves.items(), _LISTED)]


def _final_score(board: Board) -> float:
    """Returns a finished game's score for the side that made the last move."""
    return 1.0 if board.ending == "checkmate" else 0.5


def _chance(centipawns: int | None) -> float:
    return (1 + math.tanh((centipawns or 0) / CENTIPAWNS_A_LOGIT / 2)) / 2


def _verdict(
    engine: UciEngine, earlier: Board, board: Board, usual: Forecast, replies: Forecast
) -> Verdict:
    def chance_after(position: Board, move: str) -> float:
        later = Board(position.start, [*position.moves, move])
        return _final_score(later) if later.ending else 1 - _chance(engine.search(later).centipawns)

    move, best = board.moves[-1], engine.search(earlier).move
    after = chance_after(earlier, move)
    before = after if move == best else max(chance_after(earlier, best), after)
    loss = before - after
    label = "blunder" if loss >= _BLUNDER else "mistake" if loss >= _MISTAKE else "good"

    missed_trick, trap = False, None
    if loss >= _BLUNDER and before >= _CLEARLY_BETTER:
        others = [each for each in usual.moves if each not in (move, best)][:1]
        missed_trick = all(before - chance_after(earlier, each) >= _BLUNDER for each in others)
    elif label == "good" and not board.ending:
        falls = [
            reply
            for reply in _options(board, replies)
            if reply.share >= _LIKELY_REPLY
            and 1 - after - chance_after(board, reply.move) >= _BLUNDER
        ]
        share = sum(reply.share for reply in falls)
        trap = Trap(falls, share) if share >= _WORTHWHILE_TRAP else None
    advised = Option(best, earlier.san(best), usual.moves[best])
    return Verdict("best" if move == best else label, before, after, advised, missed_trick, trap)
