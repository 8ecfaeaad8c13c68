"""Which games are held out from training: one in twenty, the same for every seed and run.

A generated game is held out by its id. Each run of twenty ids has exactly one held out, so a
shard's training games can be counted without reading it. An imported game is held out by a hash of
its start and moves, so that every copy of it, in any dataset, is treated alike.
"""

import hashlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from engine.hashing import scramble
from schemas.dataset import Dataset, GameFormat
from schemas.layout import Shard

ONE_IN = 20
HELD_OUT_NOTE = "held_out"  # the footer key for an imported shard's count of held-out games
_COUNTING_THREADS = 8


@dataclass(frozen=True)
class Holdout:
    format: GameFormat
    # Imported datasets to hold out by id instead, since an older net was trained on that split.
    by_id: Collection[str] = ()

    def is_by_content(self, dataset: Dataset) -> bool:
        return dataset.manifest.is_imported and dataset.manifest.identity not in self.by_id

    def mask(self, dataset: Dataset, games: pa.Table) -> NDArray[np.bool_]:
        """Returns a mask that is true for the held-out games."""
        if self.is_by_content(dataset):
            return is_held_out_by_content(self.format, games)
        return is_held_out(games["game_id"].to_numpy())

    def training_counts(self, dataset: Dataset, shards: Sequence[Shard]) -> NDArray[np.int64]:
        if self.is_by_content(dataset):
            with ThreadPoolExecutor(_COUNTING_THREADS) as pool:
                return np.fromiter(pool.map(partial(self._count, dataset), shards), np.int64)
        ids = np.array(shards, np.int64).reshape(-1, 2) + dataset.manifest.first_game_id
        return count_training_games(ids[:, 0], ids[:, 1] + 1)

    def _count(self, dataset: Dataset, shard: Shard) -> int:
        held_out = dataset.read_notes(self.format, shard).get(HELD_OUT_NOTE)
        if held_out is None:  # an earlier release wrote the shard
            held_out = self.mask(dataset, dataset.read_games(self.format, shard).rows).sum()
        return shard.games - int(held_out)


def content_hashes(game_format: GameFormat, games: pa.Table) -> NDArray[np.uint64]:
    """Gives the first eight bytes of the SHA-256 of each game's start and moves."""
    texts = game_format.content(games).cast(pa.binary()).to_numpy()
    digests = b"".join(hashlib.sha256(text).digest()[:8] for text in texts)
    return np.frombuffer(digests, ">u8").astype(np.uint64)


def is_held_out_by_content(game_format: GameFormat, games: pa.Table) -> NDArray[np.bool_]:
    return np.asarray(content_hashes(game_format, games) % np.uint64(ONE_IN) == 0)


def _held_place(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return (scramble((ids // ONE_IN).astype(np.uint64)) % np.uint64(ONE_IN)).astype(np.int64)


def is_held_out(game_ids: ArrayLike) -> NDArray[np.bool_]:
    ids = np.asarray(game_ids, np.int64)
    return np.equal(ids % ONE_IN, _held_place(ids))


def count_training_games(first_ids: ArrayLike, end_ids: ArrayLike) -> NDArray[np.int64]:
    """Counts the training games in each range of ids, which includes its first but not its end."""

    def below(ids: NDArray[np.int64]) -> NDArray[np.int64]:
        return ids - ids // ONE_IN - (_held_place(ids) < ids % ONE_IN)

    return below(np.asarray(end_ids, np.int64)) - below(np.asarray(first_ids, np.int64))
