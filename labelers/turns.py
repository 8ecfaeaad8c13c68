"""Which turns of a game are learned from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.replay import Turns

Indices = NDArray[np.int64]

_STRIDES = np.array([n for n in range(1201, 1700) if all(n % factor for factor in range(2, 42))])


class Picks(NamedTuple):
    game: Indices  # rows of the table of games
    turn: Indices


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser. numpy's own generators may change between its releases."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def _eligible_ranges(games: pa.Table, turns: Turns) -> tuple[Indices, Indices]:
    """Each game's first eligible turn, and how many it has.

    They run from the last sampled opening ply, while the bag has tiles, and never to the last turn.
    An earlier turn is followed by deliberately random play, which would spoil its outcome.
    """
    first = np.maximum(games["opening_plies"].to_numpy().astype(np.int64) - 1, 0)
    with_tiles = np.diff(np.searchsorted(np.flatnonzero(turns.bag), turns.offsets))
    end = np.minimum(with_tiles, np.diff(turns.offsets) - 1)
    return first, np.maximum(end - first, 0)


def eligible_turns(games: pa.Table, turns: Turns) -> Picks:
    first, counts = _eligible_ranges(games, turns)
    game = np.repeat(np.arange(len(games)), counts)
    return Picks(game, np.arange(len(game)) + (first + counts - counts.cumsum())[game])


def draw_turns(games: pa.Table, turns: Turns, *, seed: int = 0, draw: int = 0) -> Picks:
    """One eligible turn from each game that has any.

    The seed and the game's id choose a start and a stride. The stride is a prime above any game's
    length, so successive draws reach every turn before any comes twice.
    """
    first, counts = _eligible_ranges(games, turns)
    game = np.flatnonzero(counts)
    ids = games["game_id"].to_numpy()[game].astype(np.uint64)
    keys = (scramble(scramble(ids) + np.uint64(seed)) >> np.uint64(2)).astype(np.int64)
    start, stride = keys // len(_STRIDES), _STRIDES[keys % len(_STRIDES)]
    return Picks(game, first[game] + (start + draw * stride) % counts[game])
