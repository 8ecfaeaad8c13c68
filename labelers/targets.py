"""The outcome and placement targets of chosen turns. `engine/core/labels.h` computes them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.native import core
from engine.position import RACK_SIZE
from engine.replay import Picks, Turns
from schemas.targets import SQUARE_TARGETS

MAX_OPP_SCORE = core.MAX_OPP_SCORE

_TARGETS = np.dtype(
    [
        ("wdl", np.int8),
        ("opp_bingo", np.bool_),
        ("spread", np.float32),
        ("opp_score", np.float32),
        *((name, np.uint8, RACK_SIZE) for name in SQUARE_TARGETS),
    ],
    align=True,
)


def compute_targets(turns: Turns, picks: Picks) -> dict[str, NDArray[Any]]:
    """A column for each target. Squares are as `Turns.squares` gives them."""
    rows = core.turn_targets(turns.tiles.native, turns.shard, *picks).view(_TARGETS)
    return {name: np.array(rows[name]) for name in _TARGETS.names or ()}
