"""What `verify` checks in one shard of games and its labels."""

import math
import random
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from engine.errors import InputError
from engine.scrabble.replay import find_faults
from engine.scrabble.words.lexicon import Lexicon
from labelers.side_tables import TURN_CHOICES, target_rows
from schemas.dataset import GAMES_FOLDER, Dataset, labels_folder
from schemas.errors import StorageError, StoreAccessError
from schemas.layout import Shard
from schemas.manifest import IMPORTED
from schemas.parquet import StoredTable
from schemas.scrabble.targets import TARGETS
from workers.games import game_rows, opponent_lexicon

Problems = dict[str, str]


class Findings(NamedTuple):
    regenerated: int
    problems: Problems
    checksum: str | None = None  # of a sound shard


def reason(dataset: Dataset, file: str, error: StorageError) -> str:
    if isinstance(error, StoreAccessError):
        raise error
    return str(error).removeprefix(f"{dataset.location}/{file} ")


class ShardChecker:
    """A job's worker: checks one shard of games, and its labels, a call."""

    def __init__(self, location: str, sample: float) -> None:
        self._dataset = Dataset(location)
        assets = self._dataset.read_assets()
        self._lexicon, self._second = Lexicon(assets), opponent_lexicon(assets)
        self._sample = sample

    def __call__(self, shard: Shard) -> Findings:
        file = f"{GAMES_FOLDER}/{shard.file_name}"
        sample = math.ceil(self._sample * shard.games)
        try:
            games = self._dataset.read_games(shard)
            problem = self._replay(shard, games.rows) or self._regenerate(shard, games.rows, sample)
        except StorageError as error:
            problem = reason(self._dataset, file, error)
        except InputError as error:
            problem = f"is damaged: {error}"
        if problem:
            return Findings(0, {file: problem})
        return Findings(sample, self._label_problems(shard, games), games.notes["checksum"])

    def _replay(self, shard: Shard, games: pa.Table) -> str | None:
        numbers = np.arange(shard.first, shard.last + 1)
        ids = numbers + self._dataset.manifest.first_game_id
        if not np.array_equal([games["game_number"], games["game_id"]], [numbers, ids]):
            return "holds other games than its name says"
        if faults := find_faults(self._lexicon, games, IMPORTED in self._dataset.manifest.recipe):
            row = min(faults)
            others = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
            return f"has a bad game{others}: game {shard.first + row}, {faults[row]}"
        return None

    def _regenerate(self, shard: Shard, games: pa.Table, count: int) -> str | None:
        if count == 0:
            return None
        row = random.randrange(shard.games - count + 1)
        part = Shard(shard.first + row, shard.first + row + count - 1)
        again = game_rows(self._lexicon, self._dataset.manifest, part, second_lexicon=self._second)
        if again.equals(games.slice(row, count)):
            return None
        return f"differs from what the seed gives, in games {part.first} to {part.last}"

    def _label_problems(self, shard: Shard, games: StoredTable) -> Problems:
        problems = {}
        for name in TURN_CHOICES:
            file = f"{labels_folder(name)}/{shard.file_name}"
            if not self._dataset.store.exists(file):
                continue
            try:
                stored = self._dataset.read_labels(name, shard, TARGETS, games)
            except StorageError as error:
                problems[file] = reason(self._dataset, file, error)
                continue
            if not _same_targets(stored, target_rows(self._lexicon.tiles, games.rows, name)):
                problems[file] = "holds targets that do not follow from its games"
        return problems


def _same_targets(stored: pa.Table, fresh: pa.Table) -> bool:
    # The last bit of tanh may differ from one machine to another.
    return bool(
        stored.drop_columns("spread").equals(fresh.drop_columns("spread"))
        and np.allclose(stored["spread"], fresh["spread"], rtol=0, atol=1e-6)
    )
