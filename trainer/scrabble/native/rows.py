"""The native net's batches. A row of the stream is a whole game, with all its eligible turns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engine.errors import explained
from engine.hashing import mixed_key, shuffled_order
from engine.scrabble.features import turn_features
from engine.scrabble.native import core
from engine.scrabble.native_net import Summarizers
from engine.scrabble.replay import Picks, Turns
from engine.scrabble.words.lexicon import Lexicon
from labelers.holdout import Holdout
from schemas.dataset import Dataset, games_file
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from trainer.problem import RowExtras
from trainer.scrabble.phases import turn_weights
from trainer.stream.rows import GameBatch, Tensors

_BY_GROUP = ("game_id", "weight", "counts")
_SIDES: tuple[Any, ...] = ("left", "right")


class Grouped(Tensors):
    """A batch whose rows are groups of moves. Most tensors list all the groups' moves in turn."""

    counts: Tensor  # each group's number of moves

    def groups(self) -> Tensor:
        """Returns each move's group."""
        return torch.repeat_interleave(self.counts)

    def __getitem__(self, rows: slice | Tensor) -> Self:
        if isinstance(rows, slice) and rows.indices(len(self)) == (0, len(self), 1):
            return self
        counts, ends = self.counts[rows], self.counts.cumsum(0)[rows]
        shifts = (ends - counts.cumsum(0)).repeat_interleave(counts)
        moves = shifts + torch.arange(len(shifts), device=shifts.device)
        tensors = self._present().items()
        return type(self)(**{name: x[rows if name in _BY_GROUP else moves] for name, x in tensors})


@dataclass(frozen=True, kw_only=True)
class GameSummaries(Grouped, GameBatch):
    """The first three tensors have a row for each game, and the others one for each turn."""

    game_id: Tensor
    weight: Tensor  # 0 for a game with no turn to learn from
    counts: Tensor
    summaries: Tensor
    rows_to_next: Tensor  # to the mover's next turn, or 0 if that has no row
    spread: Tensor  # the mover's, after the move
    final_spread: Tensor
    next_scores: Tensor  # the opponent's, then the mover's
    turn_weights: Tensor | None = None  # if phases are weighted
    planes: Tensor | None = None  # these two are for a teacher that reads the board
    scalars: Tensor | None = None
    taught: Tensor | None = None


@dataclass(frozen=True)
class StoredGames:
    """Some games of a shard. Their summaries are 50 times larger, so they are built per batch."""

    path: str
    cure: str  # the advice to give if the shard is damaged
    turns: Turns | None  # None for rows that only pad a batch
    rows: NDArray[np.int64]
    ids: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice | NDArray[np.int64]) -> "StoredGames":
        return replace(self, rows=self.rows[part], ids=self.ids[part])

    def picks(self) -> Picks:
        """Lists the eligible turns of these games, in their order."""
        assert self.turns is not None
        game, turn = self.turns.eligible
        spans = zip(*(np.searchsorted(game, self.rows, side) for side in _SIDES), strict=True)
        chosen = np.concatenate([np.arange(0), *(np.arange(*span) for span in spans)])
        return Picks(game[chosen], turn[chosen])


class SummaryRowBuilder:
    def __init__(self, lexicon: Lexicon, extras: RowExtras) -> None:
        self._lexicon, self._extras, self._summarizers = lexicon, extras, Summarizers(lexicon)
        self._holdout = Holdout(GAMES, extras.held_out_by_id)
        _ = lexicon.tables  # loads them now, before the loader's threads start

    def training_rows(self, dataset: Dataset, shard: Shard, seed: int, draw: int) -> StoredGames:
        games = self._read(dataset, shard, held_out=False)
        return games[shuffled_order(mixed_key(seed, draw), games.ids)]

    def held_out_rows(self, dataset: Dataset, shard: Shard) -> StoredGames:
        return self._read(dataset, shard, held_out=True)

    def padding(self, count: int) -> StoredGames:
        return StoredGames("", "", None, np.zeros(count, np.int64), np.zeros(count, np.int64))

    def collate(self, parts: Sequence[StoredGames]) -> GameSummaries:
        rows = core.SummaryRows()
        for part in parts:
            with explained(f"{part.path} is damaged", part.cure):
                shard = part.turns.shard if part.turns else None
                rows.add_games(self._summarizers.mine(), shard, part.rows)
        arrays: dict[str, NDArray[Any]] = dict(rows.take())
        arrays |= self._extra_arrays(parts) | {
            "game_id": np.concatenate([part.ids for part in parts]),
            "weight": (arrays["counts"] > 0).astype(np.float32),
            "summaries": arrays["summaries"].reshape(-1, self._summarizers.inputs),
            "next_scores": arrays["next_scores"].reshape(-1, 2),
        }
        return GameSummaries(**{name: torch.from_numpy(array) for name, array in arrays.items()})

    def _extra_arrays(self, parts: Sequence[StoredGames]) -> dict[str, NDArray[Any]]:
        phases, has_boards = self._extras.phase_weights, "planes" in self._extras.teacher_reads
        if not (phases or has_boards):
            return {}
        picked = [(part.turns, part.picks()) for part in parts if part.turns]
        arrays: dict[str, NDArray[Any]] = {}
        if phases:
            weights = (turn_weights(turns, picks, phases) for turns, picks in picked)
            arrays["turn_weights"] = np.concatenate([np.zeros(0, np.float32), *weights])
        if has_boards:
            arrays |= turn_features(self._lexicon, picked)._asdict()
        return arrays

    def _read(self, dataset: Dataset, shard: Shard, *, held_out: bool) -> StoredGames:
        ids, games = dataset.manifest.game_ids(shard), dataset.read_games(GAMES, shard).rows
        path = f"{dataset.location}/{games_file(shard)}"
        with explained(f"{path} is damaged", dataset.cure):
            turns = Turns(self._lexicon.tiles, games)
        rows = np.flatnonzero(self._holdout.mask(dataset, games) == held_out)
        return StoredGames(path, dataset.cure, turns, rows, ids[rows])
