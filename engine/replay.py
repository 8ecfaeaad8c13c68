"""Replays stored games in the core."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.lexicon import Lexicon
from engine.native import core
from engine.position import RACK_SIZE, Position
from engine.records import from_arrow
from engine.tiles import TileSet

PADDING = 0xFF


class Turns:
    """Every turn of some games, end to end. Game g has rows offsets[g] to offsets[g + 1] - 1."""

    def __init__(self, tiles: TileSet, games: pa.Table) -> None:
        flat = from_arrow(games)
        self._tiles = tiles.native
        self.shard = core.Shard(flat)
        self.offsets: NDArray[np.int32] = flat["turn_offsets"]
        self.score: NDArray[np.int16] = flat["score"]
        # The bag before each move, and the mover's spread after it.
        self.bag, self.spread_after = core.turn_facts(self._tiles, self.shard)

    def squares(self, rows: NDArray[np.int64]) -> NDArray[np.uint8]:
        """[rows, 7]: 15 x row + column of each tile placed, then PADDING."""
        return core.turn_squares(self._tiles, self.shard, rows).reshape(-1, RACK_SIZE)

    def leaves(self) -> NDArray[np.uint8]:
        """[turns, 7]: the codes of the tiles kept, then PADDING."""
        return core.turn_leaves(self._tiles, self.shard).reshape(-1, RACK_SIZE)


def game_positions(tiles: TileSet, games: pa.Table, row: int) -> list[Position]:
    """The position before each turn of one game, and after its last."""
    shard = core.Shard(from_arrow(games.slice(row, 1)))
    return [
        Position(board, tuple(racks), tuple(scores), scoreless, bag)
        for board, racks, scores, scoreless, bag in core.game_positions(tiles.native, shard, 0)
    ]


def find_faults(lexicon: Lexicon, games: pa.Table) -> dict[int, str]:
    """By row, the first rule that a game breaks or score that it has wrong."""
    faults = core.audit_games(lexicon.native, core.Shard(from_arrow(games)))
    return {row: fault.decode(errors="replace") for row, fault in faults}
