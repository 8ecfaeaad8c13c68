"""Seeded choices made by hashing, since numpy's own generators may change between its releases."""

import numpy as np
from numpy.typing import NDArray

_MULTIPLIERS = 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_ALL_BITS = 2**64 - 1


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(_MULTIPLIERS[0])
    values = (values ^ values >> np.uint64(27)) * np.uint64(_MULTIPLIERS[1])
    return values ^ values >> np.uint64(31)


def mixed_key(*numbers: int) -> int:
    key = 0
    for number in numbers:
        key = key + number + 1 & _ALL_BITS
        key = (key ^ key >> 30) * _MULTIPLIERS[0] & _ALL_BITS
        key = (key ^ key >> 27) * _MULTIPLIERS[1] & _ALL_BITS
        key ^= key >> 31
    return key


def shuffled_order(key: int, ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.argsort(scramble(scramble(ids.astype(np.uint64)) + np.uint64(key)))
