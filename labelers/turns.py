"""Which turns of a game are learned from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.position import RACK_SIZE
from engine.replay import Turns
from labelers.hashing import scramble

Indices = NDArray[np.int64]

_STRIDES = np.array([n for n in range(1201, 1700) if all(n % factor for factor in range(2, 42))])


class Picks(NamedTuple):
    game: Indices  # rows of the table of games
    turn: Indices


def _eligible_rows(games: pa.Table, turns: Turns) -> tuple[Indices, Indices, Indices]:
    """Rows of `turns`; where each game's eligible ones start among them; and how many those are.

    They run from the last sampled opening ply, while the bag has tiles, and never to the last turn.
    An earlier turn is followed by deliberately random play, which would spoil its outcome.
    """
    rows = np.flatnonzero((turns.unseen > RACK_SIZE) & turns.full_rack.view(np.bool_))
    first = np.maximum(games["opening_plies"].to_numpy().astype(np.int64) - 1, 0)
    start = np.searchsorted(rows, turns.offsets[:-1] + first)
    return rows, start, np.maximum(np.searchsorted(rows, turns.offsets[1:] - 1) - start, 0)


def eligible_turns(games: pa.Table, turns: Turns) -> Picks:
    rows, start, counts = _eligible_rows(games, turns)
    game = np.repeat(np.arange(len(games)), counts)
    row = rows[np.arange(len(game)) + (start + counts - counts.cumsum())[game]]
    return Picks(game, row - turns.offsets[game])


def draw_turns(games: pa.Table, turns: Turns, *, seed: int = 0, draw: int = 0) -> Picks:
    """One eligible turn from each game that has any.

    The seed and the game's id choose a start and a stride. The stride is a prime above any game's
    length, so successive draws reach every turn before any comes twice.
    """
    rows, first, counts = _eligible_rows(games, turns)
    game = np.flatnonzero(counts)
    ids = games["game_id"].to_numpy()[game].astype(np.uint64)
    keys = (scramble(scramble(ids) + np.uint64(seed)) >> np.uint64(2)).astype(np.int64)
    start, stride = keys // len(_STRIDES), _STRIDES[keys % len(_STRIDES)]
    row = rows[first[game] + (start + draw * stride) % counts[game]]
    return Picks(game, row - turns.offsets[game])
