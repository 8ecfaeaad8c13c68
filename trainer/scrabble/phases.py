"""Weights each turn by its phase of the game."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.hashing import mixed_key, scramble
from engine.scrabble.phases import PHASES
from engine.scrabble.replay import Picks, Turns, eligible_turns
from engine.scrabble.words.tiles import TileSet
from schemas.dataset import Dataset
from trainer.problem import RowExtras

TRAINED_PHASES = tuple(phase for phase in PHASES if phase != "endgame")
TRAINED_TURN = "a turn with a known rack, past its sampled opening, in a phase that is trained on"


def turn_weights(turns: Turns, picks: Picks, weights: Mapping[str, float]) -> NDArray[np.float32]:
    by_unseen = np.ones(max(counts.stop for counts in PHASES.values()), np.float32)
    for phase, weight in weights.items():
        by_unseen[PHASES[phase]] = weight
    return np.asarray(by_unseen[turns.unseen[turns.offsets[picks.game] + picks.turn]])


def has_weighted_turns(dataset: Dataset, games: pa.Table, extras: RowExtras) -> bool:
    turns = Turns(TileSet.parse(dataset.read_asset("tiles").data), games)
    return bool(turn_weights(turns, turns.eligible, extras.phase_weights).any())


def draw_weighted_turns(
    turns: Turns, ids: NDArray[np.int64], weights: Mapping[str, float], seed: int, draw: int
) -> Picks:
    """Draws one turn of nonzero weight per game. Successive draws reach all before any repeats."""
    eligible = eligible_turns(turns)
    game, turn = (each[turn_weights(turns, eligible, weights) > 0] for each in eligible)
    games, firsts, counts = np.unique(game, return_index=True, return_counts=True)
    starts = scramble(ids[games].astype(np.uint64) ^ np.uint64(mixed_key(seed))) >> np.uint64(2)
    return Picks(games, turn[firsts + (starts.astype(np.int64) + draw) % counts])
