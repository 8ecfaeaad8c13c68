"""The native net's batches. A row of the stream is a whole game, with all its eligible turns."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engine.errors import explained
from engine.scrabble.native import core
from engine.scrabble.replay import Turns
from engine.scrabble.words.lexicon import Lexicon
from labelers.hashing import mixed_key, shuffled_order
from labelers.holdout import is_held_out
from schemas.dataset import Dataset, games_file
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from trainer.stream.rows import GameBatch

_BY_GAME = ("game_id", "weight", "turn_counts")


@dataclass(frozen=True, kw_only=True)
class GameSummaries(GameBatch):
    """The first three tensors have a row for each game, and the others one for each turn."""

    game_id: Tensor
    weight: Tensor  # 0 for a game with no turn to learn from
    turn_counts: Tensor
    summaries: Tensor
    rows_to_next: Tensor  # to the mover's next turn, or 0 if that has no row
    spread: Tensor  # the mover's, after the move
    final_spread: Tensor
    next_scores: Tensor  # the opponent's, then the mover's

    def __getitem__(self, rows: slice | Tensor) -> Self:
        if isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1):
            return self
        counts, ends = self.turn_counts[rows], self.turn_counts.cumsum(0)[rows]
        shifts = (ends - counts.cumsum(0)).repeat_interleave(counts)
        turns = shifts + torch.arange(len(shifts), device=shifts.device)
        picked = {name: x[rows if name in _BY_GAME else turns] for name, x in vars(self).items()}
        return type(self)(**picked)


@dataclass(frozen=True)
class StoredGames:
    """Some games of a shard. Their summaries are fifty times the size, so they wait for a batch."""

    path: str
    cure: str  # if it proves damaged
    shard: core.Shard | None  # None for rows that only pad a batch
    rows: NDArray[np.int64]
    ids: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice | NDArray[np.int64]) -> "StoredGames":
        return StoredGames(self.path, self.cure, self.shard, self.rows[part], self.ids[part])


class SummaryRowBuilder:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._tables, self._per_thread = lexicon, lexicon.tables, threading.local()

    def training_rows(self, dataset: Dataset, shard: Shard, seed: int, draw: int) -> StoredGames:
        games = self._read(dataset, shard, held_out=False)
        return games[shuffled_order(mixed_key(seed, draw), games.ids)]

    def held_out_rows(self, dataset: Dataset, shard: Shard) -> StoredGames:
        return self._read(dataset, shard, held_out=True)

    def padding(self, count: int) -> StoredGames:
        return StoredGames("", "", None, np.zeros(count, np.int64), np.zeros(count, np.int64))

    def collate(self, parts: Sequence[StoredGames]) -> GameSummaries:
        if not hasattr(self._per_thread, "summarizer"):
            self._per_thread.summarizer = core.Summarizer(self._tables)
        rows = core.SummaryRows()
        for part in parts:
            with explained(f"{part.path} is damaged", part.cure):
                rows.add_games(self._per_thread.summarizer, part.shard, part.rows)
        arrays: dict[str, NDArray[Any]] = dict(rows.take())
        inputs = core.summary_size(len(self._lexicon.tiles.kinds) - 1)
        arrays |= {
            "game_id": np.concatenate([part.ids for part in parts]),
            "weight": (arrays["turn_counts"] > 0).astype(np.float32),
            "summaries": arrays["summaries"].reshape(-1, inputs),
            "next_scores": arrays["next_scores"].reshape(-1, 2),
        }
        return GameSummaries(**{name: torch.from_numpy(array) for name, array in arrays.items()})

    def _read(self, dataset: Dataset, shard: Shard, *, held_out: bool) -> StoredGames:
        ids, games = dataset.manifest.game_ids(shard), dataset.read_games(GAMES, shard).rows
        path = f"{dataset.location}/{games_file(shard)}"
        with explained(f"{path} is damaged", dataset.cure):
            native = Turns(self._lexicon.tiles, games).shard
        rows = np.flatnonzero(is_held_out(ids) == held_out)
        return StoredGames(path, dataset.cure, native, rows, ids[rows])
