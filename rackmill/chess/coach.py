"""Comments on a move: how people play there, by the net, and how good it is, by an engine.

A chance is the mover's expected score, where a draw is worth a half.
"""

from dataclasses import dataclass
from itertools import islice

from engine.chess.board import Board
from engine.chess.features import Conditions
from engine.chess.players import HIGHEST_ELO
from rackmill.chess.judgements import Analyst, Judgement
from rackmill.chess.verdicts import BLUNDER, label_and_fault
from workers.chess.nets import Forecast, forecasts
from workers.nets.model import Judge

_STRONGER_BY, _LISTED = 500, 3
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
    fault: str | None  # such as "misses mate in 1" or "loses the queen"
    before: float
    after: float
    best: Option
    missed_trick: bool  # the best move gets a clear advantage, and people's next choice does not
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


def comment_on(
    board: Board, elo: int, judge: Judge, analyst: Analyst | None, goes_on: bool = False
) -> Comment:
    """Comments on the last of the board's moves.

    `goes_on` says that the players did not claim a draw by repetition or the fifty-move rule here.
    """
    earlier, move, stronger_elo = (
        board.before(-1),
        board.moves[-1],
        min(elo + _STRONGER_BY, HIGHEST_ELO),
    )
    told = [Conditions(rating, rating) for rating in (elo, stronger_elo, elo)]
    usual, stronger, replies = forecasts(judge, [earlier, earlier, board], told)
    has_ended = bool(board.ending) and not (goes_on and board.legal_moves)
    verdict = None
    if analyst:
        verdict = _verdict(analyst, board, analyst.judge(board, has_ended), usual, replies)
    return Comment(
        played=Option(move, earlier.san(move), usual.moves[move]),
        usual=_options(earlier, usual),
        stronger_elo=stronger_elo,
        stronger=_options(earlier, stronger),
        before=usual.win + usual.draw / 2,
        after=_final_score(board) if has_ended else replies.loss + replies.draw / 2,
        verdict=verdict,
    )


def _options(board: Board, forecast: Forecast) -> list[Option]:
    return [Option(m, board.san(m), share) for m, share in islice(forecast.moves.items(), _LISTED)]


def _final_score(board: Board) -> float:
    """Returns a finished game's score for the side that made the last move."""
    return 1.0 if board.ending == "checkmate" else 0.5


def _verdict(
    analyst: Analyst, board: Board, after: Judgement, usual: Forecast, replies: Forecast
) -> Verdict:
    def is_blunder(position: Board, move: str) -> bool:
        before, after = analyst.glance(position), analyst.glance(position.after(move))
        return move != before.best and before.chance - (1 - after.chance) >= BLUNDER

    earlier, move = board.before(-1), board.moves[-1]
    before = analyst.judge(earlier, has_ended=False)
    assert before.best is not None
    label, fault = label_and_fault(analyst, earlier, move, before, after)

    missed_trick, trap = False, None
    if label == "blunder" and before.chance >= _CLEARLY_BETTER:
        others = [each for each in usual.moves if each not in (move, before.best)][:1]
        missed_trick = all(is_blunder(earlier, each) for each in others)
    elif label in ("best", "good") and after.best:
        likely = [reply for reply in _options(board, replies) if reply.share >= _LIKELY_REPLY]
        falls = [
            reply for reply in likely if reply.move != after.best and is_blunder(board, reply.move)
        ]
        share = sum(reply.share for reply in falls)
        trap = Trap(falls, share) if share >= _WORTHWHILE_TRAP else None
    advised = Option(before.best, earlier.san(before.best), usual.moves[before.best])
    return Verdict(label, fault, before.chance, 1 - after.chance, advised, missed_trick, trap)
