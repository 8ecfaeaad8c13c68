"""Writing word graphs (KWG) and leave values (KLV2)."""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from engine.scrabble.native import core
from engine.scrabble.words.tiles import TileSet


def kwg_bytes(tiles: TileSet, words: Iterable[str]) -> bytes:
    return core.build_graph([tiles.read(word) for word in words], True)


class Klv2Writer:
    def __init__(self, tiles: TileSet) -> None:
        leaves = tiles.native.leaves()
        self._graph, self._count = core.build_graph(leaves, False), len(leaves)

    def write(self, values: ArrayLike) -> bytes:
        """Returns a KLV2 file. `values` has a number for each of `tiles.native.leaves()`."""
        floats = np.asarray(values, dtype="<f4").reshape(self._count)
        counts = struct.pack("<I", len(self._graph) // 4), struct.pack("<I", self._count)
        return counts[0] + self._graph + counts[1] + floats.tobytes()
