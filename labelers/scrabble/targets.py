"""The outcome and placement targets of chosen turns. `core/learn/labels.h` computes them."""

from typing import Any

from numpy.typing import NDArray

from engine.scrabble.native import core
from engine.scrabble.position import RACK_SIZE
from engine.scrabble.replay import Picks, Turns
from schemas.scrabble.targets import SQUARE_TARGETS

MAX_OPP_SCORE = core.MAX_OPP_SCORE
PADDING = 0xFF  # fills a target's squares out to seven


def compute_targets(turns: Turns, picks: Picks) -> dict[str, NDArray[Any]]:
    """Returns a column for each target. A square is 15 x row + column."""
    columns = core.turn_targets(turns.tiles.native, turns.shard, *picks)
    squares = columns.pop("squares").reshape(-1, len(SQUARE_TARGETS), RACK_SIZE)
    return columns | dict(zip(SQUARE_TARGETS, squares.swapaxes(0, 1), strict=True))
