"""Replays stored games in the core."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.lexicon import Lexicon
from engine.native import core
from engine.position import RACK_SIZE, Move, Position, Situation
from engine.records import from_arrow, move_kinds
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
        # `core/replay.h` says what each is.
        self.unseen, self.spread_after, self.full_rack = core.turn_facts(self._tiles, self.shard)

    @property
    def bag(self) -> NDArray[np.int16]:
        """Before each move."""
        return np.maximum(self.unseen - RACK_SIZE, 0)

    def games_and_plies(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        game = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return game, np.arange(len(game)) - self.offsets[game]

    def situation(self, game: int, turn: int) -> Situation:
        """While the bag has tiles, the opponent holds only those kept from their last move."""
        fields, (last, since), kept = core.stored_turn(self._tiles, self.shard, game, turn)
        position = Position(*fields)
        if position.bag:
            position = position._replace(racks=(position.racks[0], kept))
        return Situation(position, Move.from_native(last) if last else None, since)

    def squares(self, rows: NDArray[np.int64]) -> NDArray[np.uint8]:
        """[rows, 7]: 15 x row + column of each tile placed, then PADDING."""
        return core.turn_squares(self._tiles, self.shard, rows).reshape(-1, RACK_SIZE)


def game_positions(tiles: TileSet, games: pa.Table, row: int) -> list[Position]:
    """The position before each turn of one game, and after its last."""
    shard = core.Shard(from_arrow(games.slice(row, 1)))
    return [
        Position(board, tuple(racks), tuple(scores), scoreless, bag)
        for board, racks, scores, scoreless, bag in core.game_positions(tiles.native, shard, 0)
    ]


def find_faults(lexicon: Lexicon, games: pa.Table, partial_racks: bool = False) -> dict[int, str]:
    """By row, the first rule that a game breaks or score that it has wrong."""
    faults = core.audit_games(lexicon.native, core.Shard(from_arrow(games)), partial_racks)
    found = {row: fault.decode(errors="replace") for row, fault in faults}
    kinds, *texts = (games[name].combine_chunks() for name in ("kind", "place", "tiles"))
    for row in (
        range(len(games)) if kinds.flatten() != move_kinds(*map(pc.list_flatten, texts)) else ()
    ):
        if kinds[row].values != move_kinds(*(text[row].values for text in texts)):
            found.setdefault(row, "a turn's place and tiles do not suit its kind")
    return found
