"""Reads a shard's games from its Parquet pages. `core/parquet_pages.h` says why."""

import zlib
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.parquet as pq

from engine.errors import InputError
from engine.native import core
from engine.records import FlatGames

_ZSTD = pa.Codec("zstd")


def from_pages(file: bytes, chunks: Mapping[str, pq.ColumnChunkMetaData]) -> FlatGames:
    """Of the REPLAY_COLUMNS. Raises InputError if they are damaged, or not as Rackmill's are."""
    return core.decode_games({name: _pages(file, chunk) for name, chunk in chunks.items()})


def _pages(file: bytes, chunk: pq.ColumnChunkMetaData) -> list[tuple[int, int, bytes]]:
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    sizes = chunk.total_compressed_size, chunk.total_uncompressed_size
    pages = []
    for encoding, count, size, crc, first, end in core.find_pages(
        file, start, *sizes, chunk.num_values
    ):
        stored = memoryview(file)[first:end]
        if zlib.crc32(stored) != crc:
            raise InputError("a page does not match its CRC")
        try:
            pages.append((encoding, count, _ZSTD.decompress(stored, size, asbytes=True)))
        except OSError as error:
            raise InputError(str(error)) from None
    return pages
