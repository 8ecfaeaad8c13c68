"""Which games are kept from training: one in each twenty, chosen by a hash of the game ids.

The choice is the same for every seed and run, so no net has trained on another's held-out games.
Taking exactly one of each twenty lets a shard's games be counted without reading it.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.hashing import scramble

ONE_IN = 20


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
