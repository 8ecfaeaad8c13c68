"""`rackmill verify`."""

import math
import random
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from cluster.pool import Placement
from engine.errors import InputError
from engine.lexicon import FilePath, Lexicon
from engine.native import SIGNATURE
from engine.replay import find_faults
from labelers.side_tables import TURN_CHOICES, target_rows
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_on_shards
from rackmill.progress import say
from schemas.dataset import GAMES_FOLDER, Dataset, labels_folder
from schemas.errors import StorageError
from schemas.layout import Shard
from schemas.parquet import StoredTable
from schemas.targets import TARGETS
from workers.games import game_rows
from workers.recipe import Recipe

Problems = dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Verification:
    games: int  # in the shards that were examined
    regenerated: int  # games played again from the seed and found equal
    problems: Problems  # by file, relative to the dataset

    @property
    def ok(self) -> bool:
        return not self.problems


@user_errors()
def verify(
    dataset: FilePath,
    *,
    sample: float = 0.01,
    workers: int | None = None,
    address: str | None = None,
    local: bool = False,
    progress: bool = False,
) -> Verification:
    """Check every file, replay every game, and regenerate a `sample` of each shard."""
    placement = Placement(workers, address, local)
    if not 0 <= sample <= 1:
        raise RackmillError(f"sample must be a share from 0 to 1, not {sample}")
    opened = Dataset(dataset)
    if problems := _asset_problems(opened):
        return Verification(games=0, regenerated=0, problems=problems)
    if opened.manifest.engine_signature != SIGNATURE:
        say("verify: another engine version made these games, so none is regenerated", progress)
        sample = 0
    elif Recipe(**opened.manifest.recipe).has_net:
        say("verify: a net played these games, so none is regenerated", progress)
        sample = 0
    shards = opened.shards()
    problems = _layout_problems(opened, set(shards))
    factory = partial(ShardChecker, opened.location, sample)
    reports = run_on_shards("verify", factory, shards, placement=placement, progress=progress)
    for report in reports.values():
        problems |= report.problems
    return Verification(
        games=sum(report.games for report in reports.values()),
        regenerated=sum(report.regenerated for report in reports.values()),
        problems=dict(sorted(problems.items())),
    )


def _asset_problems(dataset: Dataset) -> Problems:
    problems = {}
    for role, entry in dataset.manifest.assets.items():
        try:
            dataset.read_asset(role)
        except StorageError as error:
            problems[entry.file] = _reason(dataset, entry.file, error)
    return problems


def _layout_problems(dataset: Dataset, present: set[Shard]) -> Problems:
    layout = dataset.layout()
    problems = {
        f"{GAMES_FOLDER}/{shard.file_name}": "is missing; rackmill gen will make it"
        for shard in layout.shards(layout.goal)
        if shard not in present
    }
    if present and not layout.extent:
        return {"requests": "is missing; restore it from a copy"}
    laid_out = present.intersection(layout.shards(layout.extent))
    expected = {GAMES_FOLDER: laid_out} | {
        labels_folder(name): present for name in dataset.label_names() if name in TURN_CHOICES
    }
    for folder, shards in expected.items():
        for name in dataset.store.sizes(folder):
            if name.endswith(".parquet") and Shard.from_file_name(name) not in shards:
                problems[f"{folder}/{name}"] = "matches none of this dataset's game shards"
    return problems


def _reason(dataset: Dataset, file: str, error: StorageError) -> str:
    return str(error).removeprefix(f"{dataset.location}/{file} ")


class ShardChecker:
    """A job's worker: checks one shard of games, and its labels, a call."""

    def __init__(self, location: str, sample: float) -> None:
        self._dataset = Dataset(location)
        self._lexicon = Lexicon(self._dataset.read_assets())
        self._sample = sample

    def __call__(self, shard: Shard) -> Verification:
        file = f"{GAMES_FOLDER}/{shard.file_name}"
        sample = math.ceil(self._sample * shard.games)
        try:
            games = self._dataset.read_games(shard)
            problem = self._replay(shard, games.rows) or self._regenerate(shard, games.rows, sample)
        except StorageError as error:
            problem = _reason(self._dataset, file, error)
        except InputError as error:
            problem = f"is damaged: {error}"
        if problem:
            return Verification(games=shard.games, regenerated=0, problems={file: problem})
        problems = self._label_problems(shard, games)
        return Verification(games=shard.games, regenerated=sample, problems=problems)

    def _replay(self, shard: Shard, games: pa.Table) -> str | None:
        numbers = np.arange(shard.first, shard.last + 1)
        ids = numbers + self._dataset.manifest.first_game_id
        if not np.array_equal([games["game_number"], games["game_id"]], [numbers, ids]):
            return "holds other games than its name says"
        if faults := find_faults(self._lexicon, games):
            row = min(faults)
            others = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
            return f"has a bad game{others}: game {shard.first + row}, {faults[row]}"
        return None

    def _regenerate(self, shard: Shard, games: pa.Table, count: int) -> str | None:
        if count == 0:
            return None
        row = random.randrange(shard.games - count + 1)
        part = Shard(shard.first + row, shard.first + row + count - 1)
        if game_rows(self._lexicon, self._dataset.manifest, part).equals(games.slice(row, count)):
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
                problems[file] = _reason(self._dataset, file, error)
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
