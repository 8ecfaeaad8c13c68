"""Cuts a Parquet column into its pages, checked and decompressed, for the core to decode."""

import zlib
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

# The numbers that Parquet's Thrift definition gives a page header's fields, and its kinds of page.
_KIND, _SIZE, _STORED_SIZE, _CRC = 1, 2, 3, 4
_DETAILS = {0: 5, 2: 7}  # by kind: data of version 1, and a dictionary
_COUNT, _ENCODING = 1, 2
_DATA = 0

# Thrift's types.
_BOOLEANS, _INTEGERS, _STRUCT = (1, 2), (4, 5, 6), 12


class Page(NamedTuple):
    encoding: int
    values: int
    content: bytes


class UnusualPagesError(Exception):
    """They are damaged, or not as Rackmill writes them. Arrow's reader can tell which."""


def read_pages(file: bytes, chunk: pq.ColumnChunkMetaData) -> list[Page]:
    at = chunk.dictionary_page_offset or chunk.data_page_offset
    end, values_left, pages = at + chunk.total_compressed_size, chunk.num_values, []
    try:
        codec = pa.Codec(chunk.compression)
        while at < end:
            header, at = _read_struct(file, at)
            stored = memoryview(file)[at : at + header[_STORED_SIZE]]
            at += len(stored)
            details = header[_DETAILS[header[_KIND]]]
            values_left -= details[_COUNT] * (header[_KIND] == _DATA)
            if (
                zlib.crc32(stored) != header[_CRC] % 2**32
                or not 0 <= header[_SIZE] <= chunk.total_uncompressed_size
                or not 0 <= details[_COUNT] <= chunk.num_values
            ):
                raise UnusualPagesError
            content = codec.decompress(stored, header[_SIZE], asbytes=True)
            pages.append(Page(details[_ENCODING], details[_COUNT], content))
    except (LookupError, TypeError, ValueError, OSError, pa.ArrowException) as error:
        raise UnusualPagesError from error
    if values_left or not pages:
        raise UnusualPagesError
    return pages


def _read_struct(file: bytes, at: int) -> tuple[dict[int, Any], int]:
    """By number, the fields of a struct in Thrift's compact protocol; and where it ends."""
    fields: dict[int, Any] = {}
    number = 0
    while tag := file[at]:
        number, kind, at = number + (tag >> 4), tag & 15, at + 1
        if kind in _INTEGERS:
            fields[number], at = _read_integer(file, at)
        elif kind == _STRUCT:
            fields[number], at = _read_struct(file, at)
        elif kind not in _BOOLEANS:
            raise UnusualPagesError
    return fields, at + 1


def _read_integer(file: bytes, at: int) -> tuple[int, int]:
    zigzag = 0
    for shift in range(0, 35, 7):
        zigzag |= (file[at] & 0x7F) << shift
        at += 1
        if file[at - 1] < 0x80:
            return zigzag >> 1 ^ -(zigzag & 1), at
    raise UnusualPagesError
