"""Seeded choices made by hashing, since numpy's own generators may change between its releases."""

import numpy as np
from numpy.typing import NDArray

from engine.native import core


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser."""
    return core.scramble(values.ravel()).reshape(values.shape)


def mixed_key(*numbers: int) -> int:
    key = 0
    for number in numbers:
        key = scramble(np.array([(key + number + 1) % 2**64], np.uint64)).item()
    return key


def shuffled_order(key: int, ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.argsort(scramble(scramble(ids.astype(np.uint64)) + np.uint64(key)))
