"""Turns a shard into rows, one drawn turn for each game, and rows into a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError, explained
from engine.features import example_rows
from engine.lexicon import Lexicon
from engine.native import core
from engine.pages import from_pages
from engine.records import REPLAY_COLUMNS
from engine.replay import Turns
from labelers.hashing import mixed_key, scramble, shuffled_order
from labelers.holdout import is_held_out
from labelers.turns import draw_turns
from schemas.dataset import Dataset
from schemas.layout import Shard

_PADDING = -1


@dataclass(frozen=True)
class Rows:
    examples: core.Examples | None
    choices: NDArray[np.int32]  # for each row, its example or _PADDING, and 1 to transpose it

    @classmethod
    def padding(cls, count: int) -> "Rows":
        return cls(None, np.full((count, 2), _PADDING, np.int32))

    def __len__(self) -> int:
        return len(self.choices)

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.examples, self.choices[part])


def training_rows(lexicon: Lexicon, dataset: Dataset, shard: Shard, seed: int, draw: int) -> Rows:
    """A row for each training game, shuffled. A game with no eligible turn gives padding."""
    ids, key = _game_ids(dataset, shard), mixed_key(seed, draw)
    rows = _draw(lexicon, dataset, shard, seed, draw)
    rows.choices[:, 1] = scramble(ids.astype(np.uint64) ^ np.uint64(key)) & np.uint64(1)
    order = shuffled_order(key, ids)
    return Rows(rows.examples, rows.choices.take(order[~is_held_out(ids)[order]], axis=0))


def held_out_rows(lexicon: Lexicon, dataset: Dataset, shard: Shard) -> Rows:
    """The same turns for every run, untransposed: those that `rackmill label` draws."""
    rows = _draw(lexicon, dataset, shard, 0, 0)
    return Rows(rows.examples, rows.choices[is_held_out(_game_ids(dataset, shard))])


def assemble(
    lexicon: Lexicon, parts: Sequence[Rows], pool: core.PlanePool
) -> dict[str, NDArray[Any]]:
    """The fields of a Batch."""
    return example_rows(lexicon, [(part.examples, part.choices) for part in parts], pool)


def _game_ids(dataset: Dataset, shard: Shard) -> NDArray[np.int64]:
    return np.arange(shard.first, shard.last + 1) + dataset.manifest.first_game_id


def _draw(lexicon: Lexicon, dataset: Dataset, shard: Shard, seed: int, draw: int) -> Rows:
    """A row for each game, in order."""
    ids = _game_ids(dataset, shard)
    with explained(f"{dataset.location}/games/{shard.file_name} is damaged"):
        turns = _read_turns(lexicon, dataset, shard)
        picks = draw_turns(turns, ids, seed=seed, draw=draw)
        examples = turns.examples(ids, picks)
    choices = np.zeros((len(ids), 2), np.int32)
    choices[:, 0] = _PADDING
    choices[picks.game, 0] = np.arange(len(picks.game))
    return Rows(examples, choices)


def _read_turns(lexicon: Lexicon, dataset: Dataset, shard: Shard) -> Turns:
    try:
        return Turns(lexicon.tiles, from_pages(dataset.read_games_file(shard)))
    except InputError:
        # Arrow is slower, but reads what any Parquet writer made, and names any damage.
        return Turns(lexicon.tiles, dataset.read_games(shard, only=REPLAY_COLUMNS).rows)
