"""Turns a shard into rows: one drawn ply of each game, with its targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from engine.chess.board import Board
from engine.chess.features import MOST_MOVES, Conditions, FeatureBuilder
from engine.chess.stored_games import StoredGames
from engine.errors import explained
from engine.hashing import mixed_key, scramble, shuffled_order
from labelers.holdout import Holdout
from schemas.chess.games import GAMES
from schemas.dataset import Dataset, games_file
from schemas.layout import Shard
from trainer.stream.rows import GameBatch

_USUAL_PLIES, _MOST_PLIES = 70, 200
_STRIDE = 10_007  # a prime above any game's length, so that draws reach every ply in turn
# Input dropout: one row in this many loses its ratings, and likewise its clocks, its time control
# and its history.
_FORGETS_ONE_IN = 16

_ROW = np.dtype(
    [
        *((name, np.int64) for name in ("game_id", "row", "ply", "result")),
        *((name, np.float32) for name in ("weight", "seconds")),
        ("conditions", np.float32, len(Conditions._fields)),
        ("forgets", np.uint8),
    ]
)


@dataclass(frozen=True, kw_only=True)
class ChessBatch(GameBatch):
    squares: Tensor
    context: Tensor
    moves: Tensor
    move: Tensor  # the index in `moves` of the move played
    result: Tensor  # 0 for a loss, 1 for a draw, 2 for a win, and -1 for none
    seconds: Tensor  # the time spent on the move, or NaN
    weight: Tensor  # grows with game length, so that plies count equally; 0 if left out
    game_id: Tensor
    taught: Tensor | None = None


@dataclass(frozen=True)
class Plies:
    path: str
    cure: str  # the advice to give if the shard is damaged
    games: StoredGames | None  # None for rows that only pad a batch
    rows: NDArray[Any]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: slice) -> "Plies":
        return replace(self, rows=self.rows[part])


class PlyRowBuilder:
    def __init__(
        self, with_facts: bool, is_ragged: bool, by_id: Sequence[str] = (), with_bots: bool = False
    ) -> None:
        """Unless `is_ragged`, all batches are padded to one shape, for a compiled net."""
        self._with_facts, self._fewest_moves = with_facts, 2 if is_ragged else MOST_MOVES
        self._holdout, self._with_bots = Holdout(GAMES, by_id), with_bots

    def training_rows(self, dataset: Dataset, shard: Shard, seed: int, draw: int) -> Plies:
        drawn, key = self._draw(dataset, shard, seed, draw, held_out=False), mixed_key(seed, draw)
        rows = drawn.rows[shuffled_order(key, drawn.rows["game_id"])]
        chances = scramble(rows["game_id"].astype(np.uint64) ^ np.uint64(key))
        forgets = chances.view(np.uint8).reshape(-1, 8) % _FORGETS_ONE_IN == 0
        rows["conditions"][forgets[:, :3].repeat(2, axis=1)] = np.nan
        rows["forgets"] = forgets[:, 3]
        return replace(drawn, rows=rows)

    def held_out_rows(self, dataset: Dataset, shard: Shard) -> Plies:
        return self._draw(dataset, shard, 0, 0, held_out=True)

    def padding(self, count: int) -> Plies:
        return Plies("", "", None, np.zeros(count, _ROW))

    def collate(self, parts: Sequence[Plies]) -> ChessBatch:
        rows = np.concatenate([part.rows for part in parts])
        builder, played = FeatureBuilder(len(rows), self._with_facts), [np.zeros(0, np.int64)]
        for part in parts:
            if part.games is None or not part.rows["weight"].any():
                played += [np.zeros(len(part), np.int64)]
                for _ in range(len(part)):
                    builder.native.add(Board().native)
                continue
            columns = (np.ascontiguousarray(part.rows[name]) for name in ("row", "ply", "forgets"))
            with explained(f"{part.path} is damaged", part.cure):
                played.append(builder.native.add_stored(part.games.native, *columns))
        arrays = builder.take(rows["conditions"], self._fewest_moves)._asdict()
        arrays |= {name: rows[name].copy() for name in ("game_id", "result", "seconds", "weight")}
        arrays["move"] = np.concatenate(played)
        return ChessBatch(**{name: torch.from_numpy(array) for name, array in arrays.items()})

    def _draw(
        self, dataset: Dataset, shard: Shard, seed: int, draw: int, *, held_out: bool
    ) -> Plies:
        ids, games = (
            dataset.manifest.game_ids(shard),
            StoredGames(dataset.read_games(GAMES, shard).rows),
        )
        (wanted,) = np.nonzero(self._holdout.mask(dataset, games.table) == held_out)
        rows, lengths = np.zeros(len(wanted), _ROW), games.plies[wanted]
        # A game with no moves is replaced by the longest game's first ply, with zero weight.
        chosen = np.where(lengths > 0, wanted, games.plies.argmax())
        starts = scramble(ids[chosen].astype(np.uint64) ^ np.uint64(mixed_key(seed))) >> np.uint64(
            2
        )
        plies = (starts.astype(np.int64) + draw * _STRIDE) % np.maximum(lengths, 1)
        rows["game_id"], rows["row"], rows["ply"] = ids[wanted], chosen, plies
        rows["weight"] = np.minimum(lengths, _MOST_PLIES) / _USUAL_PLIES
        if not self._with_bots:
            rows["weight"][games.is_bot(chosen, plies)] = 0
        rows["conditions"] = games.conditions(chosen, plies)
        rows["result"], rows["seconds"] = (
            games.results(chosen, plies),
            games.seconds_taken(chosen, plies),
        )
        return Plies(f"{dataset.location}/{games_file(shard)}", dataset.cure, games, rows)
