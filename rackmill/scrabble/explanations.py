"""Says why a move is good or bad: the turns that follow it, or the draws that it wins with."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.errors import PositionError
from engine.options import given
from engine.scrabble.position import Move, Position, Situation, square_name
from engine.scrabble.sim import INFERENCE, SimmedMove, SimSettings, new_workspace
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet
from rackmill.scrabble.analysis_results import Explanation

_FEWEST_POINTS = 0.05  # a square with less is left out


def explain(
    lexicon: Lexicon,
    situation: Situation,
    moves: Sequence[Move],
    deals: int,
    seed: int = 0,
    opponent_racks: str | None = None,
) -> list[Explanation]:
    """Plays two static turns after each move, on the same deals."""
    if situation.position.has_partial_rack:
        raise PositionError("--explain needs all seven of the mover's tiles")
    settings = SimSettings(**given(opponent_racks=opponent_racks))
    # Racks are inferred only from a last move, so without one they are not.
    last_move = situation.last_move if settings.opponent_racks == "inferred" else None
    seen = Situation(settings.as_seen(situation.position), last_move).native
    listed = [move.native for move in moves]
    turns = new_workspace(lexicon, WinTable.load()).turns_after(
        seen, seed, listed, INFERENCE, deals
    )
    return [
        Explanation(
            reply_score=reply.score,
            reply_bingo=reply.bingo,
            next_score=own.score,
            next_bingo=own.bingo,
            reply_squares=_by_square(reply.points),
        )
        for reply, own in turns
    ]


def _by_square(points: Sequence[float]) -> dict[str, float]:
    most_first = sorted(enumerate(points), key=lambda each: -each[1])
    return {square_name(at): round(each, 3) for at, each in most_first if each >= _FEWEST_POINTS}


def pre_endgame_figures(
    tiles: TileSet, position: Position, bags: Sequence[bytes], found: SimmedMove
) -> dict[str, Any]:
    """Returns an `AnalyzedMove`'s fields. `bags` is empty if the deals were sampled."""
    if not bags:
        sampled = {"win_se": found.win_se, "iterations": found.iterations}
        return {"win": found.win, "proved": False, **sampled}
    results = np.sign(position.scores[0] - position.scores[1] + np.array(found.outcomes))
    drawn = len(tiles.read(found.move.native[1].replace(".", "")))

    def draws(sign: int) -> list[str]:
        orders = {bag for bag, result in zip(bags, results, strict=False) if result == sign}
        if drawn >= position.bag:
            orders = {bytes(sorted(bag)) for bag in orders}
        spelled = (
            f"{tiles.spell(bag[:drawn])}/{tiles.spell(bag[drawn:])}" for bag in sorted(orders)
        )
        return [each.rstrip("/") for each in spelled]

    listed = {"winning_draws": draws(1), "tying_draws": draws(0), "losing_draws": draws(-1)}
    return {"win": found.win, "proved": found.proved, **listed}
