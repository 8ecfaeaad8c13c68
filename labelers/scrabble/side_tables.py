"""Writes the targets out beside the games, for other tools."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.scrabble.native import core
from engine.scrabble.position import RACK_SIZE
from engine.scrabble.replay import Turns, draw_turns, eligible_turns
from engine.scrabble.words.tiles import TileSet
from schemas.manifest import Assets
from schemas.scrabble.targets import SQUARE_TARGETS, TARGETS

_PADDING = 0xFF  # fills a target's squares out to seven


class TargetTable:
    """The targets of one drawn turn from each game, or of all its eligible turns."""

    format = TARGETS

    def __init__(self, turns: str) -> None:
        self.name, self._turns = f"targets-{turns}", turns

    def rows(self, assets: Assets, games: pa.Table) -> pa.Table:
        return target_rows(TileSet.parse(assets["tiles"][1]), games, self._turns == "all")

    def agree(self, stored: pa.Table, fresh: pa.Table) -> bool:
        # The last bit of tanh may differ from one machine to another.
        return bool(
            stored.drop_columns("spread").equals(fresh.drop_columns("spread"))
            and np.allclose(stored["spread"], fresh["spread"], rtol=0, atol=1e-6)
        )


def target_rows(tiles: TileSet, games: pa.Table, all_turns: bool) -> pa.Table:
    turns = Turns(tiles, games)
    picks = eligible_turns(turns) if all_turns else draw_turns(turns, games["game_id"])
    columns = core.turn_targets(tiles.native, turns.shard, *picks)
    squares = columns["squares"].reshape(-1, len(SQUARE_TARGETS), RACK_SIZE)
    return TARGETS.table(
        columns
        | {name: _square_lists(squares[:, index]) for index, name in enumerate(SQUARE_TARGETS)}
        | {"wdl": columns["wdl"] - 1}  # from a class to -1, 0 or 1
        | {"game_id": games["game_id"].take(picks.game), "turn": picks.turn}
    )


def _square_lists(padded: NDArray[np.uint8]) -> pa.Array:
    filled = padded != _PADDING
    offsets = np.concatenate([[0], filled.sum(axis=1).cumsum()]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, padded[filled])
