"""Streams sim-labelled positions, each as a group of candidates, beside the ordinary rows.

As with the rows, a step's groups depend only on the seed and the step.
"""

from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray

from engine.errors import RackmillError
from engine.hashing import mixed_key, shuffled_order
from engine.scrabble.features import candidate_features
from engine.scrabble.sim import labelled_moves
from engine.scrabble.words.lexicon import Lexicon
from labelers.holdout import is_held_out
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import NO_GAME, SimFolder
from trainer.scrabble.ranking import Candidates
from trainer.stream.loader import prefetched, rank_rows
from trainer.stream.mix import Mix

GROUP_SIZE = 16  # half are the sim's best candidates, and half are drawn from the rest
_ROWS_A_GROUP = 64  # so groups add a quarter to a step's rows
_STEPS_AHEAD = 4


def groups_a_step(batch_size: int) -> int:
    return max(batch_size // _ROWS_A_GROUP, 1)


def _ids_held_out_by_content(folder: SimFolder, mix: Mix) -> NDArray[np.int64] | None:
    """Returns the ids of the held-out games in the labelled shards, or None if held out by id."""
    dataset = folder.dataset([source.dataset for source in mix.sources])
    if dataset is None or not mix.holdout.is_by_content(dataset):
        return None
    used = folder.source_shards()
    tables = (dataset.read_games(GAMES, s).rows for s in dataset.shards() if s.file_name in used)
    ids = (games["game_id"].to_numpy()[mix.holdout.mask(dataset, games)] for games in tables)
    return np.concatenate([np.arange(0), *ids])


class GroupStream:
    def __init__(
        self, folder: SimFolder, positions: int, seed: int, batch_size: int, mix: Mix
    ) -> None:
        """Uses only the folder's first `positions` labels, even if it gains more later."""
        self._folder, self._seed, self._batch_size = folder, seed, batch_size
        self._held_out_ids = _ids_held_out_by_content(folder, mix)
        self._lexicon = Lexicon(folder.read_assets())
        blocks = [block for block in folder.blocks() if block.span.last < positions]
        self._spans = [block.span for block in blocks]
        self._counts = np.array([(~self._is_held_out(block.plan)).sum() for block in blocks])
        if not self._counts.sum():
            raise RackmillError(f"all the labels in {folder.store.location} are of held-out games")
        self._training_rows = lru_cache(maxsize=2)(self._read_shuffled)

    def batches(
        self, steps: Iterable[int], rank: int, ranks: int
    ) -> Generator[Candidates, None, None]:
        share = rank_rows(groups_a_step(self._batch_size), rank, ranks)
        return prefetched(
            lambda pool: (pool.submit(self._of_step, step, share) for step in steps),
            1,
            _STEPS_AHEAD,
        )

    def held_out(self, rows: int) -> Candidates:
        count = max(rows // GROUP_SIZE, 1)
        labels: list[dict[str, Any]] = []
        for span in self._spans:
            if len(labels) < count:
                block = self._folder.read_finished(span)
                labels += block.filter(self._is_held_out(block))[: count - len(labels)].to_pylist()
        return self._build(labels, key=0, weight=1)

    def _is_held_out(self, labels: pa.Table) -> NDArray[np.bool_]:
        ids = labels["game_id"].to_numpy()
        if self._held_out_ids is not None:
            return np.isin(ids, self._held_out_ids)
        return is_held_out(np.where(ids == NO_GAME, labels["position"].to_numpy(), ids))

    def _of_step(self, step: int, share: range) -> Candidates:
        each, labels = groups_a_step(self._batch_size), []
        for index in share:
            number, place = divmod(step * each + index, int(self._counts.sum()))
            order = shuffled_order(mixed_key(self._seed, number), np.arange(len(self._spans)))
            ends = self._counts[order].cumsum()
            block = int(np.searchsorted(ends, place, side="right"))
            rows = self._training_rows(self._spans[order[block]], number)
            labels += rows.slice(int(place - ends[block]) + len(rows), 1).to_pylist()
        # Weighted so that its sum over a step is on the scale of the other heads' sums over rows.
        return self._build(labels, mixed_key(self._seed, step), self._batch_size / each)

    def _read_shuffled(self, span: Shard, pass_number: int) -> pa.Table:
        rows = self._folder.read_finished(span)
        order = shuffled_order(mixed_key(self._seed, pass_number), rows["position"].to_numpy())
        return rows.take(order[~self._is_held_out(rows)[order]])

    def _build(self, labels: Sequence[dict[str, Any]], key: int, weight: float) -> Candidates:
        shape = len(labels), GROUP_SIZE
        figures = {name: np.zeros(shape, np.float32) for name in ("win", "win_se")}
        real, asked = np.zeros(shape, np.bool_), []
        for row, label in enumerate(labels):
            situation, moves = labelled_moves(self._lexicon.tiles, label)
            best, rest = np.split(np.arange(len(moves)), [GROUP_SIZE // 2])
            rest = rest[shuffled_order(mixed_key(key, label["position"]), rest)]
            chosen = np.resize(np.concatenate([best, rest]), GROUP_SIZE)
            real[row, : len(moves)] = True
            for name, array in figures.items():
                array[row] = 100 * np.array(label[name])[chosen]
            asked.append((situation, [moves[index] for index in chosen]))
        features = candidate_features(self._lexicon, asked)._asdict()
        arrays = {name: rows.reshape(*shape, *rows.shape[1:]) for name, rows in features.items()}
        arrays |= figures | {"real": real, "weight": np.full(len(labels), weight, np.float32)}
        return Candidates(**{name: torch.from_numpy(array) for name, array in arrays.items()})
