"""Which turns of a game are learned from. `core/learn/labels.h` has the rules."""

import numpy as np
from numpy.typing import ArrayLike

from engine.scrabble.native import core
from engine.scrabble.replay import Picks, Turns


def eligible_turns(turns: Turns) -> Picks:
    return Picks(*core.eligible_turns(turns.tiles.native, turns.shard))


def draw_turns(turns: Turns, game_ids: ArrayLike, *, seed: int = 0, draw: int = 0) -> Picks:
    """Draws one eligible turn from each game that has any, by the seed and the game's id."""
    ids = np.asarray(game_ids, np.int64)
    return Picks(*core.draw_turns(turns.tiles.native, turns.shard, ids, seed, draw))
