"""Writes the targets out beside the games, for other tools."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from engine.scrabble.replay import PADDING, Picks, Turns
from engine.scrabble.words.tiles import TileSet
from labelers.scrabble.targets import compute_targets
from labelers.scrabble.turns import draw_turns, eligible_turns
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.scrabble.targets import SQUARE_TARGETS, TARGETS

# By the name of the side table.
TURN_CHOICES: dict[str, Callable[[Turns, ArrayLike], Picks]] = {
    "targets-one": draw_turns,
    "targets-all": lambda turns, _: eligible_turns(turns),
}


def target_rows(tiles: TileSet, games: pa.Table, name: str) -> pa.Table:
    turns = Turns(tiles, games)
    picks = TURN_CHOICES[name](turns, games["game_id"])
    columns = compute_targets(turns, picks)
    return TARGETS.table(
        columns
        | {target: _square_lists(columns[target]) for target in SQUARE_TARGETS}
        | {"game_id": games["game_id"].take(picks.game), "turn": picks.turn}
    )


def _square_lists(padded: NDArray[np.uint8]) -> pa.Array:
    filled = padded != PADDING
    offsets = np.concatenate([[0], filled.sum(axis=1).cumsum()]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, padded[filled])


class TargetWriter:
    """A job's worker: labels one shard a call."""

    def __init__(self, location: str, name: str) -> None:
        self._dataset = Dataset(location)
        self._tiles = TileSet.parse(self._dataset.read_asset("tiles"))
        self._name = name

    def __call__(self, shard: Shard) -> None:
        games = self._dataset.read_games(shard)
        rows = target_rows(self._tiles, games.rows, self._name)
        self._dataset.write_labels(self._name, shard, TARGETS, rows, games)
