"""The outcome and placement targets of chosen turns, from the mover's side."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.replay import PADDING, Turns
from labelers.turns import Picks

SPREAD_SCALE = 130
MAX_OPP_SCORE = 300


@dataclass(frozen=True)
class Targets:
    wdl: NDArray[np.int8]  # -1, 0 or 1
    spread: NDArray[np.float32]
    opp_bingo: NDArray[np.bool_]
    opp_score: NDArray[np.float32]
    # [rows, 7]: 15 x row + column of each square, then PADDING.
    opp_next: NDArray[np.uint8]
    self_next: NDArray[np.uint8]
    opp_win: NDArray[np.uint8]
    self_win: NDArray[np.uint8]


def compute_targets(games: pa.Table, turns: Turns, picks: Picks) -> Targets:
    """None of the picks may be its game's last turn."""
    row = turns.offsets[picks.game] + picks.turn
    first_lead = games["first_score"].to_numpy() - games["second_score"].to_numpy()
    final_spread = np.where(picks.turn % 2 == 0, 1, -1) * first_lead[picks.game]
    wdl = np.sign(final_spread).astype(np.int8)

    opp_next = turns.squares(row + 1)
    moves_again = row + 2 < turns.offsets[picks.game + 1]
    self_next = _only_where(moves_again, turns.squares(row + 1 + moves_again))
    opp_score = np.minimum(turns.score[row + 1], MAX_OPP_SCORE) / MAX_OPP_SCORE
    return Targets(
        wdl=wdl,
        spread=np.tanh((final_spread - turns.spread_after[row]) / SPREAD_SCALE).astype(np.float32),
        opp_bingo=opp_next[:, -1] != PADDING,
        opp_score=opp_score.astype(np.float32),
        opp_next=opp_next,
        self_next=self_next,
        opp_win=_only_where(wdl < 0, opp_next),
        self_win=_only_where(wdl > 0, self_next),
    )


def _only_where(wanted: NDArray[np.bool_], squares: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.where(wanted[:, None], squares, np.uint8(PADDING))
