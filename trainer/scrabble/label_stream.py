"""Streams sim labels beside a run's games. A step's labels depend only on the seed and the step."""

from collections.abc import Callable, Generator, Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import RackmillError
from engine.hashing import mixed_key, shuffled_order
from labelers.holdout import is_held_out
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import NO_GAME, SimFolder
from trainer.stream.loader import prefetched, rank_rows
from trainer.stream.mix import Mix
from trainer.stream.rows import Tensors

# Makes a batch from labels and a key for any random choice. The key is None for held-out labels.
Build = Callable[[pa.Table, int | None], Tensors]


class LabelStream:
    def __init__(
        self,
        folder: SimFolder,
        positions: int,
        seed: int,
        mix: Mix,
        a_step: int,
        build: Build,
        held_out_per_row: float,
    ) -> None:
        """Uses only the folder's first `positions` labels, even if it gains more later."""
        self._folder, self._seed, self._a_step, self._build = folder, seed, a_step, build
        self._held_out_per_row = held_out_per_row
        self._held_out_ids = _ids_held_out_by_content(folder, mix)
        self._spans, counts = list[Shard](), []
        for block in folder.blocks():
            if block.span.last < positions:
                self._spans.append(block.span)
                counts.append((~self._is_held_out(block.plan)).sum())
        self._counts = np.array(counts)
        if not self._counts.sum():
            raise RackmillError(f"all the labels in {folder.store.location} are of held-out games")
        self._training_rows = lru_cache(maxsize=8)(self._read_shuffled)

    def batches(
        self, steps: Iterable[int], rank: int, ranks: int, threads: int = 1
    ) -> Generator[Tensors, None, None]:
        share = rank_rows(self._a_step, rank, ranks)
        return prefetched(
            lambda pool: (pool.submit(self._of_step, step, share) for step in steps),
            threads,
            ahead=2 * threads + 2,
        )

    def held_out(self, rows: int) -> Tensors:
        wanted, parts = max(int(rows * self._held_out_per_row), 1), list[pa.Table]()
        for span in self._spans:
            if sum(map(len, parts)) < wanted:
                block = self._folder.read_finished(span)
                parts.append(block.filter(self._is_held_out(block)))
        return self._build(pa.concat_tables(parts)[:wanted], None)

    def _is_held_out(self, labels: pa.Table) -> NDArray[np.bool_]:
        ids = labels["game_id"].to_numpy()
        if self._held_out_ids is not None:
            return np.isin(ids, self._held_out_ids)
        return is_held_out(np.where(ids == NO_GAME, labels["position"].to_numpy(), ids))

    def _of_step(self, step: int, share: range) -> Tensors:
        first, parts = step * self._a_step + share.start, list[pa.Table]()
        while not parts or sum(map(len, parts)) < len(share):
            taken = sum(map(len, parts))
            parts.append(self._rest_of_block(first + taken)[: len(share) - taken])
        return self._build(pa.concat_tables(parts), mixed_key(self._seed, step))

    def _rest_of_block(self, index: int) -> pa.Table:
        """Returns the stream's labels from number `index` to the end of the block that has it."""
        pass_number, place = divmod(index, int(self._counts.sum()))
        order = shuffled_order(mixed_key(self._seed, pass_number), np.arange(len(self._spans)))
        ends = self._counts[order].cumsum()
        block = int(np.searchsorted(ends, place, side="right"))
        rows = self._training_rows(self._spans[order[block]], pass_number)
        return rows.slice(int(place - ends[block]) + len(rows))

    def _read_shuffled(self, span: Shard, pass_number: int) -> pa.Table:
        rows = self._folder.read_finished(span)
        order = shuffled_order(mixed_key(self._seed, pass_number), rows["position"].to_numpy())
        return rows.take(order[~self._is_held_out(rows)[order]])


def _ids_held_out_by_content(folder: SimFolder, mix: Mix) -> NDArray[np.int64] | None:
    """Returns the ids of the held-out games in the labelled shards, or None if held out by id."""
    dataset = folder.dataset([source.dataset for source in mix.sources])
    if dataset is None or not mix.holdout.is_by_content(dataset):
        return None
    used = folder.source_shards()
    tables = (dataset.read_games(GAMES, s).rows for s in dataset.shards() if s.file_name in used)
    ids = (games["game_id"].to_numpy()[mix.holdout.mask(dataset, games)] for games in tables)
    return np.concatenate([np.arange(0), *ids])
