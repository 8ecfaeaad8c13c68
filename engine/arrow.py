"""Passes strings between Arrow and the cores, as offsets and bytes, without copying."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def string_buffers(array: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    _, offsets, text = array.buffers()
    ends = np.frombuffer(offsets or bytes(4), np.int32)[array.offset :][: len(array) + 1]
    return ends, np.frombuffer(text or b"", np.uint8)


def string_array(offsets: NDArray[np.int32], text: NDArray[np.uint8]) -> pa.Array:
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
