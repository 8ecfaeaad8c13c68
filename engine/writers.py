"""Writing word graphs (KWG) and leave values (KLV2)."""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from engine.native import core
from engine.tiles import TileSet


def kwg_bytes(tiles: TileSet, words: Iterable[str]) -> bytes:
    return core.build_graph([tiles.read(word) for word in words], True)


def klv2_bytes(tiles: TileSet, values: ArrayLike) -> bytes:
    """`values` has one number for each of `tiles.native.leaves()`, in that order."""
    leaves = tiles.native.leaves()
    graph = core.build_graph(leaves, False)
    floats = np.asarray(values, dtype="<f4").reshape(len(leaves))
    counts = struct.pack("<I", len(graph) // 4), struct.pack("<I", len(leaves))
    return counts[0] + graph + counts[1] + floats.tobytes()
