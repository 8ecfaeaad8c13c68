"""Turns a shard into rows: one drawn turn for each game, with its targets and then its features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import explained
from engine.features import stored_features
from engine.lexicon import Lexicon
from engine.native import core
from engine.position import BOARD_SIZE, RACK_SIZE, SQUARES
from engine.records import REPLAY_COLUMNS
from engine.replay import Turns
from labelers.hashing import mixed_key, scramble, shuffled_order
from labelers.holdout import is_held_out
from labelers.targets import compute_targets
from labelers.turns import draw_turns
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.targets import SQUARE_TARGETS

_COLUMNS = ("game_id", *REPLAY_COLUMNS)

# All of a row but its features. A row that is only padding is all zeros.
LABELS = np.dtype(
    [
        ("game_id", np.int64),
        ("turn", np.int16),
        ("transposed", np.bool_),
        ("weight", np.float32),
        ("wdl", np.int64),
        ("spread", np.float32),
        ("opp_bingo", np.float32),
        ("opp_score", np.float32),
        ("squares", np.uint8, (len(SQUARE_TARGETS), RACK_SIZE)),
    ],
    align=True,
)

_TRANSPOSED_SQUARE = np.arange(256, dtype=np.uint8)
_TRANSPOSED_SQUARE[:SQUARES] = np.arange(SQUARES).reshape(BOARD_SIZE, BOARD_SIZE).T.ravel()


@dataclass(frozen=True)
class Rows:
    """Features are 50 times the size of this, so they are built only when a batch needs them."""

    shard: core.Shard | None
    games: NDArray[np.int32]  # each row's place in the shard
    labels: NDArray[Any]

    @classmethod
    def padding(cls, count: int) -> "Rows":
        return cls(None, np.zeros(count, np.int32), np.zeros(count, LABELS))

    def __getitem__(self, part: slice) -> "Rows":
        return Rows(self.shard, self.games[part], self.labels[part])


def training_rows(lexicon: Lexicon, dataset: Dataset, shard: Shard, seed: int, draw: int) -> Rows:
    """A row for each training game, shuffled. A game with no eligible turn gives padding."""
    games = dataset.read_games(shard, only=_COLUMNS).rows
    ids = games["game_id"].to_numpy()
    key = mixed_key(seed, draw)
    order = shuffled_order(key, ids)
    transposed = scramble(ids.astype(np.uint64) ^ np.uint64(key)) % np.uint64(2) == 1
    with explained(f"{dataset.location}/games/{shard.file_name} is damaged"):
        return _draw(lexicon, games, order[~is_held_out(ids[order])], transposed, seed, draw)


def held_out_rows(lexicon: Lexicon, dataset: Dataset, shard: Shard) -> Rows:
    """The same turns for every run, untransposed: those that `rackmill label` draws."""
    games = dataset.read_games(shard, only=_COLUMNS).rows
    games = games.filter(is_held_out(games["game_id"].to_numpy()))
    return _draw(lexicon, games, np.arange(len(games)), np.zeros(len(games), np.bool_), 0, 0)


def _draw(
    lexicon: Lexicon,
    games: pa.Table,
    order: NDArray[np.int64],
    transposed: NDArray[np.bool_],
    seed: int,
    draw: int,
) -> Rows:
    turns = Turns(lexicon.tiles, games)
    picks = draw_turns(games, turns, seed=seed, draw=draw)
    targets = vars(compute_targets(games, turns, picks))
    flipped = transposed[picks.game]
    squares = np.stack([targets[name] for name in SQUARE_TARGETS], axis=1)
    columns = targets | {
        "game_id": games["game_id"].to_numpy()[picks.game],
        "turn": picks.turn,
        "transposed": flipped,
        "weight": 1,
        "wdl": targets["wdl"] + 1,
        "squares": np.where(flipped[:, None, None], _TRANSPOSED_SQUARE[squares], squares),
    }
    # One more than the picks, so that the last can be the padding for games that have none.
    labels = np.zeros(len(picks.game) + 1, LABELS)
    for name in LABELS.names or ():
        labels[name][:-1] = columns[name]
    pick_of_game = np.full(len(games), -1)
    pick_of_game[picks.game] = np.arange(len(picks.game))
    return Rows(turns.shard, order.astype(np.int32), labels.take(pick_of_game[order]))


def assemble(
    lexicon: Lexicon, parts: Sequence[Rows], pool: core.PlanePool
) -> dict[str, NDArray[Any]]:
    """The fields of a Batch."""
    picked = []
    for part in parts:
        if part.shard is not None:
            picks = np.stack([part.games, part.labels["turn"], part.labels["transposed"]], axis=1)
            picked.append((part.shard, picks[part.labels["weight"] > 0]))
    labels = np.frombuffer(b"".join(part.labels.tobytes() for part in parts), LABELS)
    fields = stored_features(lexicon, picked, pool)._asdict()
    real = labels["weight"] > 0
    if not real.all():
        for name, dense in fields.items():
            fields[name] = np.zeros((len(labels), *dense.shape[1:]), dense.dtype)
            fields[name][real] = dense
    return fields | {name: np.array(labels[name]) for name in LABELS.names or ()}
