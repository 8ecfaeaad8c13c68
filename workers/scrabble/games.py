"""Plays shards of Scrabble games, and summarizes games as a match's results."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from engine.scrabble import ENGINE_VERSION
from engine.scrabble.arena import Judge, play_games
from engine.scrabble.native_net import NativeNet
from engine.scrabble.position import RACK_SIZE
from engine.scrabble.replay import Turns
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.tiles import TileSet
from schemas.layout import Shard
from schemas.manifest import Assets, Manifest
from schemas.scrabble.games import GAMES
from schemas.scrabble.native_nets import native_nets_in
from schemas.scrabble.results import RESULTS
from workers.scrabble.matchup import Matchup, opponent_lexicon


class ShardPlayer:
    """Plays one shard per call."""

    def __init__(self, manifest: Manifest, assets: Assets, judges: Sequence[Judge | None]) -> None:
        manifest.check_engine("this job", ENGINE_VERSION)
        self._manifest, self._judges = manifest, judges
        self._lexicon, self._second = Lexicon(assets), opponent_lexicon(assets)
        self._nets = native_nets_in(assets)
        # Build the tables once now, so that the threads do not each build them.
        _ = self._lexicon.tables, (self._second or self._lexicon).tables

    def __call__(self, shard: Shard) -> pa.Table:
        return game_rows(
            self._lexicon, self._manifest, shard, self._judges, self._second, self._nets
        )


def game_rows(
    lexicon: Lexicon,
    manifest: Manifest,
    shard: Shard,
    judges: Sequence[Judge | None] = (None, None),
    second_lexicon: Lexicon | None = None,
    native_nets: Mapping[str, NativeNet] | None = None,
) -> pa.Table:
    settings = Matchup(**manifest.settings).play_settings(manifest.seed, native_nets or {})
    played = play_games(lexicon, settings, shard.first, shard.games, judges, second_lexicon)
    starts = shard.numbers() % 2 == 0
    return GAMES.numbered(manifest, shard, played.append_column("player_starts", [starts]))


def result_rows(assets: Assets, games: pa.Table) -> pa.Table:
    """Returns each game's scores and bingos by player, converted from first and second mover."""
    turns = Turns(TileSet.parse(assets["tiles"][1]), games)
    game, ply = turns.games_and_plies()
    seat = ply % 2
    is_bingo = turns.tiles_placed == RACK_SIZE
    by_seat = {
        "score": np.stack([games["first_score"], games["second_score"]], axis=1),
        "bingos": np.bincount((2 * game + seat)[is_bingo], minlength=2 * len(games)).reshape(-1, 2),
    }
    starts = games["player_starts"].to_numpy()[:, None]
    columns = {"game_number": games["game_number"]}
    for name, figures in by_seat.items():
        columns[name], columns[f"opponent_{name}"] = np.where(starts, figures, figures[:, ::-1]).T
    return RESULTS.table(columns)
