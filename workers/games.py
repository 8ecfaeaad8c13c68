"""Turns a range of game numbers into a shard."""

import numpy as np
import pyarrow as pa

from engine.lexicon import Lexicon
from engine.self_play import play_games
from schemas.dataset import Dataset
from schemas.games import GAMES
from schemas.layout import Shard
from schemas.manifest import Manifest
from workers.recipe import Recipe, check_signature


def game_rows(lexicon: Lexicon, manifest: Manifest, shard: Shard) -> pa.Table:
    settings = Recipe(**manifest.recipe).settings(manifest.seed)
    numbers = np.arange(shard.first, shard.last + 1)
    columns = play_games(lexicon, settings, shard.first, shard.games)
    return GAMES.table(
        columns
        | {
            "game_id": numbers + manifest.first_game_id,
            "game_number": numbers,
            "player_starts": numbers % 2 == 0,
        }
    )


class GameWriter:
    """A job's worker: plays and publishes one shard a call."""

    def __init__(self, location: str) -> None:
        self._dataset = Dataset(location)
        check_signature(self._dataset)
        self._lexicon = Lexicon(self._dataset.read_assets())
        _ = self._lexicon.tables  # built now, once, rather than by each thread's first shard

    def __call__(self, shard: Shard) -> None:
        self._dataset.write_games(shard, game_rows(self._lexicon, self._dataset.manifest, shard))
