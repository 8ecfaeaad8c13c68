"""`verify`'s checks of one shard of games and its labels."""

import math
import random
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.errors import InputError, StorageError, StoreAccessError
from rackmill.api.labels import side_tables_of
from rackmill.game import Game
from schemas.dataset import Dataset, games_file, labels_folder
from schemas.layout import Shard
from schemas.parquet import StoredTable

Problems = dict[str, str]


class Findings(NamedTuple):
    regenerated: int
    problems: Problems
    checksum: str | None = None  # the shard's checksum, if it is valid


def reason(folder: str, file: str, error: StorageError) -> str:
    if isinstance(error, StoreAccessError):
        raise error
    return str(error).removeprefix(f"{folder}/{file} ")


class ShardChecker:
    """A job's worker that checks one shard of games, and its labels, per call."""

    def __init__(self, game: Game, location: str, sample: float) -> None:
        self._game, self._dataset, self._sample = game, Dataset(location), sample
        manifest, self._assets = self._dataset.manifest, self._dataset.read_assets()
        self._tables = side_tables_of(self._dataset)
        self._find_faults = game.records.referee(manifest, self._assets)
        self._play = game.players.shard_player(manifest, self._assets, []) if sample else None

    def __call__(self, shard: Shard) -> Findings:
        file = games_file(shard)
        sample = math.ceil(self._sample * shard.games)
        try:
            games = self._dataset.read_games(self._game.records.game_format, shard)
            problem = self._replay(shard, games.rows) or self._regenerate(shard, games.rows, sample)
        except StorageError as error:
            problem = reason(self._dataset.location, file, error)
        except InputError as error:
            problem = f"is damaged: {error}"
        if problem:
            return Findings(0, {file: problem})
        return Findings(sample, self._label_problems(shard, games), games.notes["checksum"])

    def _replay(self, shard: Shard, games: pa.Table) -> str | None:
        numbers, ids = shard.numbers(), self._dataset.manifest.game_ids(shard)
        if not np.array_equal([games["game_number"], games["game_id"]], [numbers, ids]):
            return "holds other games than its name says"
        if faults := self._find_faults(games):
            row = min(faults)
            others = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
            return f"has a bad game{others}: game {shard.first + row}, {faults[row]}"
        return None

    def _regenerate(self, shard: Shard, games: pa.Table, count: int) -> str | None:
        if self._play is None:
            return None
        row = random.randrange(shard.games - count + 1)
        part = Shard(shard.first + row, shard.first + row + count - 1)
        if self._play(part).equals(games.slice(row, count)):
            return None
        return f"differs from what the seed gives, in games {part.first} to {part.last}"

    def _label_problems(self, shard: Shard, games: StoredTable) -> Problems:
        problems = {}
        for table in self._tables:
            file = f"{labels_folder(table.name)}/{shard.file_name}"
            if not self._dataset.store.exists(file):
                continue
            try:
                stored = self._dataset.read_labels(table.name, shard, table.format, games)
            except StorageError as error:
                problems[file] = reason(self._dataset.location, file, error)
                continue
            if not table.agree(stored, table.rows(self._assets, games.rows)):
                problems[file] = "holds targets that do not follow from its games"
        return problems
