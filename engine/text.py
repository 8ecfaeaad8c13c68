"""Reads the text files that users supply."""

import codecs
import csv
import io
import json
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import InputError

CHUNK_BYTES = 4 << 20  # also the longest line
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


def _stray_bytes(error: Any) -> tuple[str, int]:
    """Joined logs and old game records mix Windows-1252 into UTF-8. In UTF-16 it is damage."""
    stray = error.object[error.start : error.end]
    return stray.decode("cp1252", "replace") if error.encoding == "utf-8" else "\ufffd", error.end


codecs.register_error("rackmill", _stray_bytes)


class DamagedFileError(InputError):
    """A file could not be read to its end. The chunks that came before are sound."""


def _decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    """The one place where bytes become text, for whole files and for streams."""
    first = next(blocks, b"")
    return codecs.iterdecode(chain([first], blocks), json.detect_encoding(first), "rackmill")


def _plain(text: str) -> str:
    """Gives one kind of line end, composed accents, and no byte-order marks from joined files."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text)


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    return enumerate(map(str.strip, io.StringIO(_plain("".join(_decoded(iter([data])))))), start=1)


def content_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Yields each line with its number, skipping blank lines and `#` comments."""
    lines = numbered_lines(data)
    return ((number, line) for number, line in lines if line and not line.startswith("#"))


def split_fields(line: str) -> list[str]:
    """Splits a row of a table at any of the usual separators."""
    separator = next((each for each in "\t;" if each in line), ",")
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return [line]


def text_chunks(path: Path, on_read: Callable[[int], None] = lambda _: None) -> Iterator[bytes]:
    """Streams a file of any size, plain or compressed, as whole lines of UTF-8.

    `on_read` is told how many more of the file's own bytes have been read.
    """
    pending, lines, bytes_read = "", 0, 0
    try:
        with pa.OSFile(str(path)) as file:
            start = file.read(4)
            file.seek(0)
            packing = next(
                (n for magic, n in _COMPRESSIONS.items() if start.startswith(magic)), None
            )
            stream = pa.input_stream(file, compression=packing)
            for block in _decoded(iter(lambda: stream.read(CHUNK_BYTES), b"")):
                text = pending + block
                end = (text.rfind("\n") + 1) or (text.rfind("\r", 0, -1) + 1)
                if len(pending := text[end:]) >= CHUNK_BYTES:
                    raise InputError(f"{path}, line {lines + 1:,} is over {CHUNK_BYTES >> 20} MB")
                if end:
                    yield (chunk := _plain(text[:end]).encode())
                    lines += chunk.count(b"\n")
                on_read(file.tell() - bytes_read)
                bytes_read = file.tell()
    except (OSError, pa.ArrowException) as error:
        cause = str(error).rpartition("] ")[2]
        raise DamagedFileError(
            f"cannot read {path}{f' past line {lines:,}' * bool(lines)}: {cause}"
        ) from None
    if pending:
        yield _plain(pending).encode()
