"""Turns a range of game numbers into rows of a shard."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from engine.arena import Judge, play_games
from engine.lexicon import Lexicon
from schemas.dataset import Dataset
from schemas.games import GAMES
from schemas.layout import Shard
from schemas.manifest import Manifest
from workers.nets.judges import Nets, Service
from workers.recipe import Recipe, check_signature


def game_rows(
    lexicon: Lexicon,
    manifest: Manifest,
    shard: Shard,
    judges: Sequence[Judge | None] = (None, None),
) -> pa.Table:
    settings = Recipe(**manifest.recipe).settings(manifest.seed)
    numbers = np.arange(shard.first, shard.last + 1)
    played = play_games(lexicon, settings, shard.first, shard.games, judges)
    return GAMES.table(
        {name: played[name] for name in played.column_names}
        | {
            "game_id": numbers + manifest.first_game_id,
            "game_number": numbers,
            "player_starts": numbers % 2 == 0,
        }
    )


class GamePlayer:
    """A job's worker: plays one shard a call. It needs no storage."""

    def __init__(
        self,
        manifest: Manifest,
        assets: Mapping[str, tuple[str, bytes]],
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        check_signature(manifest, "this job")
        self._manifest, self._lexicon = manifest, Lexicon(assets)
        self._judges = nets.judges(service)
        _ = self._lexicon.tables  # built now, once, rather than by each thread's first shard

    def __call__(self, shard: Shard) -> pa.Table:
        return game_rows(self._lexicon, self._manifest, shard, self._judges)


class GameWriter:
    """A job's worker: plays and publishes one shard a call."""

    def __init__(self, location: str, nets: Nets, service: Service | None = None) -> None:
        self._dataset = dataset = Dataset(location)
        self._play = GamePlayer(dataset.manifest, dataset.read_assets(), nets, service)

    def __call__(self, shard: Shard) -> None:
        self._dataset.write_games(shard, self._play(shard))
