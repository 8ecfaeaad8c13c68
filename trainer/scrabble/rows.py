"""Turns a shard into rows: one drawn turn for each game, with its targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray

from engine.errors import explained
from engine.hashing import mixed_key, scramble, shuffled_order
from engine.scrabble.features import example_rows
from engine.scrabble.native import core
from engine.scrabble.native_net import Summarizers
from engine.scrabble.replay import Picks, Turns, draw_turns
from engine.scrabble.words.lexicon import Lexicon
from labelers.holdout import Holdout
from schemas.dataset import Dataset, games_file
from schemas.layout import Shard
from schemas.scrabble.games import GAMES
from trainer.problem import RowExtras
from trainer.scrabble.batch import Batch
from trainer.scrabble.phases import draw_weighted_turns, turn_weights

_PADDING = -1


@dataclass(frozen=True)
class Rows:
    examples: core.Examples | None
    choices: NDArray[np.int32]  # for each row, its example or _PADDING, and 1 to transpose it
    weights: NDArray[np.float32] | None = None  # of the examples, if phases are weighted

    def __len__(self) -> int:
        return len(self.choices)

    def __getitem__(self, part: slice) -> "Rows":
        return replace(self, choices=self.choices[part])

    def row_weights(self) -> NDArray[np.float32]:
        with_padding = np.append([] if self.weights is None else self.weights, 0)
        return np.asarray(with_padding[self.choices[:, 0]], np.float32)


class TurnRowBuilder:
    def __init__(self, lexicon: Lexicon, extras: RowExtras) -> None:
        self._lexicon, self._extras = lexicon, extras
        self._summarizers = Summarizers(lexicon)
        self._holdout = Holdout(GAMES, extras.held_out_by_id)
        _ = lexicon.tables  # loads them now, before the loader's threads start

    def training_rows(self, dataset: Dataset, shard: Shard, seed: int, draw: int) -> Rows:
        """Draws shuffled rows and transposes half. A game with no eligible turn gives padding."""
        rows, ids = self._draw(dataset, shard, seed, draw, held_out=False)
        key = mixed_key(seed, draw)
        rows.choices[:, 1] = scramble(ids.astype(np.uint64) ^ np.uint64(key)) & np.uint64(1)
        return replace(rows, choices=rows.choices.take(shuffled_order(key, ids), axis=0))

    def held_out_rows(self, dataset: Dataset, shard: Shard) -> Rows:
        """Returns the held-out games' turns that `rackmill label` draws, untransposed."""
        return self._draw(dataset, shard, 0, 0, held_out=True)[0]

    def padding(self, count: int) -> Rows:
        return Rows(None, np.full((count, 2), _PADDING, np.int32))

    def collate(self, parts: Sequence[Rows]) -> Batch:
        chosen = [(part.examples, part.choices) for part in parts]
        arrays = example_rows(self._lexicon, chosen)
        if self._extras.phase_weights:
            arrays["weight"] = np.concatenate([part.row_weights() for part in parts])
        if "summaries" in self._extras.teacher_reads:
            flat = core.example_summaries(self._summarizers.mine(), chosen)
            arrays["summaries"] = flat.reshape(-1, self._summarizers.inputs)
        return Batch(**{name: torch.from_numpy(array) for name, array in arrays.items()})

    def _draw(
        self, dataset: Dataset, shard: Shard, seed: int, draw: int, *, held_out: bool
    ) -> tuple[Rows, NDArray[np.int64]]:
        """Returns a row for each held-out game, or each training game, and those games' ids."""
        ids, games = dataset.manifest.game_ids(shard), dataset.read_games(GAMES, shard).rows
        wanted = self._holdout.mask(dataset, games) == held_out
        path = f"{dataset.location}/{games_file(shard)}"
        with explained(f"{path} is damaged", dataset.cure):
            turns = Turns(self._lexicon.tiles, games)
            if phases := self._extras.phase_weights:
                game, turn = draw_weighted_turns(turns, ids, phases, seed, draw)
            else:
                game, turn = draw_turns(turns, ids, seed=seed, draw=draw)
            picks = Picks(game[wanted[game]], turn[wanted[game]])
            examples = turns.examples(ids, picks)
        example_of = np.full(len(ids), _PADDING)
        example_of[picks.game] = np.arange(len(picks.game))
        choices = np.zeros((np.count_nonzero(wanted), 2), np.int32)
        choices[:, 0] = example_of[wanted]
        weights = turn_weights(turns, picks, phases) if phases else None
        return Rows(examples, choices, weights), ids[wanted]
