"""Seeded choices made by hashing, since numpy's own generators may change between its releases."""

import numpy as np
from numpy.typing import NDArray


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser, which spreads every bit of a value over the result."""
    with np.errstate(over="ignore"):
        values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)


def mixed_key(*numbers: int) -> int:
    key = 0
    for number in numbers:
        key = scramble(np.array([(key + number + 1) % 2**64], np.uint64)).item()
    return key


def shuffled_order(key: int, ids: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.argsort(scramble(scramble(ids.astype(np.uint64)) + np.uint64(key)), kind="stable")
