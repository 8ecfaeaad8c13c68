"""The side tables that store training targets and turns, for use by other tools."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.scrabble.native import core
from engine.scrabble.position import RACK_SIZE
from engine.scrabble.replay import Turns, draw_turns, eligible_turns
from engine.scrabble.words.tiles import TileSet
from schemas.manifest import Assets
from schemas.scrabble.targets import SQUARE_TARGETS, TARGETS
from schemas.scrabble.turns import TURNS

_PADDING = 0xFF  # pads a target's list of squares to seven


class TargetTable:
    """The training targets of one sampled turn from each game, or of all its eligible turns."""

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


class TurnTable:
    name, format = "turns", TURNS

    def rows(self, assets: Assets, games: pa.Table) -> pa.Table:
        return turn_rows(TileSet.parse(assets["tiles"][1]), games)

    def agree(self, stored: pa.Table, fresh: pa.Table) -> bool:
        return bool(stored.equals(fresh))


def turn_rows(tiles: TileSet, games: pa.Table) -> pa.Table:
    turns = Turns(tiles, games)
    (game, ply), (leaves, shown) = turns.games_and_plies(), turns.leaves()
    rack, kind, place, word = (
        pc.list_flatten(games[n]) for n in ("rack", "kind", "place", "tiles")
    )
    placed = np.append(0, turns.tiles_placed.cumsum(dtype=np.int64))
    on_board = placed[:-1] - placed[turns.offsets[game]]
    first_lead = games["first_score"].to_numpy() - games["second_score"].to_numpy()
    final_spread = np.where(ply % 2, -1, 1) * first_lead[game]
    written = pc.binary_join_element_wise(pc.if_else(pc.equal(place, ""), "exch", place), word, " ")
    return TURNS.table(
        {
            "game_id": games["game_id"].take(game),
            "turn": ply,
            "by_player": games["player_starts"].to_numpy()[game] == (ply % 2 == 0),
            "sampled": ply < games["opening_plies"].to_numpy()[game],
            "rack": rack,
            "kind": kind,
            "move": pc.if_else(pc.equal(word, ""), "pass", written),
            "score": turns.score,
            "leave": pa.array(leaves, pa.string()),
            "known": shown == tiles.total - on_board - turns.unseen,
            "bag": np.maximum(turns.unseen - RACK_SIZE, 0),
            "spread": turns.spread_after,
            "final_spread": final_spread,
            "result": (np.sign(final_spread) + 1) / 2,
        }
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
