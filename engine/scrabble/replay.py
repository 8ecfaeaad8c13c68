"""Replays stored games in the core."""

from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from engine.scrabble.native import core
from engine.scrabble.position import Position, Situation
from engine.scrabble.records import from_arrow, move_kinds
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet


class Picks(NamedTuple):
    game: NDArray[np.int64]  # rows of the table of games
    turn: NDArray[np.int64]


class Turns:
    """Every turn of some games, end to end. Game g has rows offsets[g] to offsets[g + 1] - 1."""

    def __init__(self, tiles: TileSet, games: pa.Table) -> None:
        flat = from_arrow(games)
        self.tiles = tiles
        self.shard = core.Shard(flat)
        self.offsets: NDArray[np.int32] = flat["turn_offsets"]
        self.score: NDArray[np.int16] = flat["score"]
        self._facts = cache(partial(core.turn_facts, tiles.native, self.shard))

    @property
    def unseen(self) -> NDArray[np.int16]:
        """The number of tiles in the bag and on the opponent's rack, before each move."""
        return self._facts()[0]

    @property
    def spread_after(self) -> NDArray[np.int32]:
        """The mover's lead after each move."""
        return self._facts()[1]

    @property
    def tiles_placed(self) -> NDArray[np.uint8]:
        return self._facts()[2]

    @cached_property
    def eligible(self) -> Picks:
        return eligible_turns(self)

    def games_and_plies(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        game = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        return game, np.arange(len(game)) - self.offsets[game]

    def situation(self, game: int, turn: int) -> Situation:
        """Returns a turn's situation. With tiles in the bag, the opponent's rack is their leave."""
        fields, history, kept = core.stored_turn(self.tiles.native, self.shard, game, turn)
        position = Position(*fields)
        if position.bag:
            position = position._replace(racks=(position.racks[0], kept))
        return Situation.from_native(position, history)

    def leaves(self) -> tuple[list[str], NDArray[np.uint8]]:
        """Returns each turn's leave, and how many tiles of its rack were recorded."""
        return core.turn_leaves(self.tiles.native, self.shard)

    def examples(self, game_ids: NDArray[np.int64], picks: Picks) -> core.Examples:
        """Replays the picks for `example_rows`. No pick may be its game's last turn."""
        return core.Examples(self.tiles.native, self.shard, game_ids, *picks)


def eligible_turns(turns: Turns) -> Picks:
    return Picks(*core.eligible_turns(turns.tiles.native, turns.shard))


def draw_turns(turns: Turns, game_ids: ArrayLike, *, seed: int = 0, draw: int = 0) -> Picks:
    """Draws one eligible turn from each game that has any, by the seed and the game's id."""
    ids = np.asarray(game_ids, np.int64)
    return Picks(*core.draw_turns(turns.tiles.native, turns.shard, ids, seed, draw))


def game_positions(tiles: TileSet, games: pa.Table, row: int) -> list[Position]:
    """Returns the position before each turn of one game, and after its last."""
    shard = core.Shard(from_arrow(games.slice(row, 1)))
    return [
        Position(board, tuple(racks), tuple(scores), scoreless, bag)
        for board, racks, scores, scoreless, bag in core.game_positions(tiles.native, shard, 0)
    ]


def find_faults(
    lexicon: Lexicon, games: pa.Table, leniency: core.Leniency = core.Leniency.NONE
) -> dict[int, str]:
    """Maps the row of each faulty game to its first broken rule or wrong score."""
    faults = core.audit_games(lexicon.native, core.Shard(from_arrow(games)), leniency)
    found = {row: fault.decode(errors="replace") for row, fault in faults}
    kinds, *texts = (games[name].combine_chunks() for name in ("kind", "place", "tiles"))
    if kinds.flatten() != move_kinds(*map(pc.list_flatten, texts)):
        for row in range(len(games)):
            if kinds[row].values != move_kinds(*(text[row].values for text in texts)):
                found.setdefault(row, "a turn's place and tiles do not suit its kind")
    return found
