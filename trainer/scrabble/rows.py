"""Turns a shard into rows: one drawn turn for each game, with its targets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.errors import explained
from engine.native import core
from engine.scrabble.replay import Picks, Turns
from engine.scrabble.words.lexicon import Lexicon
from labelers.hashing import mixed_key, scramble, shuffled_order
from labelers.holdout import is_held_out
from labelers.scrabble.turns import draw_turns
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
    rows, ids = _draw(lexicon, dataset, shard, seed, draw, held_out=False)
    key = mixed_key(seed, draw)
    rows.choices[:, 1] = scramble(ids.astype(np.uint64) ^ np.uint64(key)) & np.uint64(1)
    return Rows(rows.examples, rows.choices.take(shuffled_order(key, ids), axis=0))


def held_out_rows(lexicon: Lexicon, dataset: Dataset, shard: Shard) -> Rows:
    """The same turns for every run, untransposed: those that `rackmill label` draws."""
    return _draw(lexicon, dataset, shard, 0, 0, held_out=True)[0]


def _draw(
    lexicon: Lexicon, dataset: Dataset, shard: Shard, seed: int, draw: int, *, held_out: bool
) -> tuple[Rows, NDArray[np.int64]]:
    """A row for each game of that kind, in order, and the games' ids."""
    ids = np.arange(shard.first, shard.last + 1) + dataset.manifest.first_game_id
    wanted = is_held_out(ids) == held_out
    games = dataset.read_games(shard).rows
    path = f"{dataset.location}/games/{shard.file_name}"
    with explained(f"{path} is damaged", "run rackmill verify --repair"):
        turns = Turns(lexicon.tiles, games)
        game, turn = draw_turns(turns, ids, seed=seed, draw=draw)
        picks = Picks(game[wanted[game]], turn[wanted[game]])
        examples = turns.examples(ids, picks)
    example_of = np.full(len(ids), _PADDING)
    example_of[picks.game] = np.arange(len(picks.game))
    choices = np.zeros((np.count_nonzero(wanted), 2), np.int32)
    choices[:, 0] = example_of[wanted]
    return Rows(examples, choices), ids[wanted]
