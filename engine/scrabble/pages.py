"""Reads a shard's games from its Parquet pages. `core/parquet_pages.h` says why."""

import zlib

import pyarrow as pa

from engine.errors import InputError
from engine.native import core
from engine.scrabble.records import REPLAY_COLUMNS, FlatGames


def from_pages(file: bytes) -> FlatGames:
    """The REPLAY_COLUMNS. Raises InputError if they are damaged, or not as Rackmill writes them."""
    zstd = pa.Codec("zstd")

    def page(
        encoding: int, count: int, size: int, crc: int, start: int, end: int
    ) -> tuple[int, int, bytes]:
        stored = memoryview(file)[start:end]
        if zlib.crc32(stored) != crc:
            raise InputError("a page does not match its CRC")
        try:
            return encoding, count, zstd.decompress(stored, size, asbytes=True)
        except OSError as error:
            raise InputError(str(error)) from None

    columns = core.find_pages(file, REPLAY_COLUMNS)
    return core.decode_games({name: [page(*each) for each in columns[name]] for name in columns})
