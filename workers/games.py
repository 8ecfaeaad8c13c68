"""Turns a range of game numbers into rows of a shard."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from engine.scrabble.arena import Judge, play_games
from engine.scrabble.words.lexicon import Lexicon
from schemas.assets import Assets
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.manifest import Manifest
from schemas.scrabble.games import GAMES
from workers.nets.judges import Nets, Service
from workers.scrabble.matchup import Recipe, check_signature


def game_rows(
    lexicon: Lexicon,
    manifest: Manifest,
    shard: Shard,
    judges: Sequence[Judge | None] = (None, None),
    second_lexicon: Lexicon | None = None,
) -> pa.Table:
    settings = Recipe(**manifest.recipe).settings(manifest.seed)
    played = play_games(lexicon, settings, shard.first, shard.games, judges, second_lexicon)
    starts = np.arange(shard.first, shard.last + 1) % 2 == 0
    return numbered_games(manifest, shard, played.append_column("player_starts", [starts]))


def numbered_games(manifest: Manifest, shard: Shard, games: pa.Table) -> pa.Table:
    numbers = np.arange(shard.first, shard.last + 1)
    return GAMES.table(
        {name: games[name] for name in games.column_names}
        | {"game_id": numbers + manifest.first_game_id, "game_number": numbers}
    )


def opponent_lexicon(assets: Assets) -> Lexicon | None:
    """If the opponent has leaves of their own."""
    theirs = assets.get("opponent_leaves")
    return Lexicon({**assets, "leaves": theirs}) if theirs else None


class GamePlayer:
    """A job's worker: plays one shard a call. It needs no storage."""

    def __init__(
        self,
        manifest: Manifest,
        assets: Assets,
        nets: Nets,
        service: Service | None = None,
    ) -> None:
        check_signature(manifest, "this job")
        self._manifest, self._lexicon = manifest, Lexicon(assets)
        self._judges = nets.judges(service)
        self._second = opponent_lexicon(assets)
        # Built now, once, rather than by each thread's first shard.
        _ = self._lexicon.tables, (self._second or self._lexicon).tables

    def __call__(self, shard: Shard) -> pa.Table:
        return game_rows(self._lexicon, self._manifest, shard, self._judges, self._second)


class GameWriter:
    """A job's worker: plays and publishes one shard a call."""

    def __init__(self, location: str, nets: Nets, service: Service | None = None) -> None:
        self._dataset = dataset = Dataset(location)
        self._play = GamePlayer(dataset.manifest, dataset.read_assets(), nets, service)

    def __call__(self, shard: Shard) -> None:
        self._dataset.write_games(shard, self._play(shard))
