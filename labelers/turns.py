"""Which turns of a game are learned from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.replay import Turns

Indices = NDArray[np.int64]


class Picks(NamedTuple):
    game: Indices  # rows of the table of games
    turn: Indices


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser. numpy's own generators may change between its releases."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def eligible_turns(games: pa.Table, turns: Turns) -> Picks:
    """From the last sampled opening ply on, while the bag has tiles, and never the last turn.

    An earlier turn is followed by deliberately random play, which would spoil its outcome.
    """
    lengths = np.diff(turns.offsets)
    game = np.repeat(np.arange(len(games)), lengths)
    turn = np.arange(len(game)) - turns.offsets[game]
    opening_plies = games["opening_plies"].to_numpy()[game]
    eligible = (turn + 1 >= opening_plies) & (turns.bag > 0) & (turn + 1 < lengths[game])
    return Picks(game[eligible], turn[eligible])


def draw_turns(games: pa.Table, turns: Turns, *, seed: int = 0, draw: int = 0) -> Picks:
    """One eligible turn from each game that has any.

    The seed and the game's id shuffle its turns, and draw number d takes the d-th of them, so no
    turn comes twice before all have come once.
    """
    game, turn = eligible_turns(games, turns)
    game_keys = scramble(scramble(games["game_id"].to_numpy().astype(np.uint64)) + np.uint64(seed))
    # One sort orders all games' turns: the game is in the high bits and chance in the low ones.
    chance = scramble(game_keys[game] + turn.astype(np.uint64)) >> np.uint64(32)
    shuffled = np.argsort(game.astype(np.uint64) << np.uint64(32) | chance, kind="stable")
    counts = np.bincount(game)
    counts = counts[counts > 0]
    chosen = shuffled[counts.cumsum() - counts + draw % counts]
    return Picks(game[chosen], turn[chosen])
