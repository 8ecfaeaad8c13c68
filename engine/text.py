"""Reads the text files that users supply."""

import codecs
import csv
import io
import json
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from engine.errors import InputError

CHUNK_CHARACTERS = 4 << 20  # also the longest line
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """Decodes invalid UTF-8 bytes as Windows-1252. Joined logs and old records mix the two."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as-windows-1252", _as_windows_1252)


class DamagedFileError(InputError):
    """A file could not be read to its end. The chunks that came before are sound."""


def open_text(stream: BinaryIO) -> io.TextIOWrapper:
    """Decodes a stream, detecting its encoding. Every kind of line end is read as a newline."""
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)), "as-windows-1252")


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    text = _composed(open_text(io.BytesIO(data)).read())
    return enumerate(map(str.strip, io.StringIO(text)), start=1)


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
    lines, bytes_read = 0, 0
    try:
        with pa.OSFile(str(path)) as file:
            start = file.read(4)
            file.seek(0)
            packing = next(
                (n for magic, n in _COMPRESSIONS.items() if start.startswith(magic)), None
            )
            text = open_text(pa.input_stream(file, compression=packing))
            while chunk := text.read(CHUNK_CHARACTERS):
                chunk += text.readline(CHUNK_CHARACTERS)
                last_line_start = chunk.rfind("\n", 0, -1) + 1
                if len(chunk) - last_line_start >= CHUNK_CHARACTERS:
                    number = lines + chunk.count("\n", 0, last_line_start) + 1
                    raise InputError(f"{path}, line {number:,} is over {CHUNK_CHARACTERS >> 20} MB")
                yield _composed(chunk).encode()
                lines += chunk.count("\n")
                on_read(file.tell() - bytes_read)
                bytes_read = file.tell()
    except (OSError, pa.ArrowException) as error:
        cause = str(error).rpartition("] ")[2]
        raise DamagedFileError(
            f"cannot read {path}{f' past line {lines:,}' * bool(lines)}: {cause}"
        ) from None


def _composed(text: str) -> str:
    """Joins accents to their letters, and drops the byte-order marks of files joined with `cat`."""
    return unicodedata.normalize("NFC", text.replace("\ufeff", ""))
