"""Reads the text files that users supply."""

import csv
import gzip
import io
import math
import re
import sys
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import webencodings

from engine.errors import InputError
from engine.input_limits import LONGEST_RECORD_LINE, Limit

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK_BYTES = 64 << 10
STRAY = "\N{REPLACEMENT CHARACTER}"
NOT_UTF8 = "it is not UTF-8; save the file as UTF-8, as with iconv -f WINDOWS-1252 -t UTF-8"
_MOST_CONTROL_CHARACTERS = 1000  # per chunk of text; random bytes have twice as many
_GZIP_START = b"\x1f\x8b"
_ZSTD_STARTS = b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"  # Lichess's start with a skippable frame
_READ_ERRORS = OSError, EOFError, zlib.error, zstd.ZstdError


class DamagedFileError(InputError):
    """A file could not be read to its end. The chunks already yielded are valid."""


def decoded(blocks: Iterable[bytes]) -> Iterator[str]:
    """Reads UTF-8, or UTF-16 after its byte-order mark. Any other byte becomes `STRAY`."""
    text: Iterator[str] = webencodings.iter_decode(blocks, "utf-8")[0]
    return text


def _plain(text: str) -> str:
    """Normalizes line ends, spaces, minus signs and accents (NFC), and drops byte-order marks."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\N{MINUS SIGN}", "-"))


def _whole_lines(blocks: Iterator[bytes], longest: int) -> Iterator[str]:
    """Yields normalized text in chunks of whole lines. It decodes lazily, to fail early on junk."""
    pending, lines = "", 0
    for block in decoded(blocks):
        text = pending + block
        if len(text) > longest and not re.search("[\r\n]", text[: longest + 1]):
            raise InputError(f"line {lines + 1:,} is longer than the limit of {longest >> 10:,} KB")
        end = (text.rfind("\n") + 1) or (text.rfind("\r", 0, -1) + 1)
        pending = text[end:]
        if end:
            yield (chunk := _plain(text[:end]))
            lines += chunk.count("\n")
    if pending:
        yield _plain(pending)


def unchecked_lines(data: bytes, limit: Limit) -> Iterator[tuple[int, str]]:
    """Yields each line with its number. A line may hold `STRAY`."""
    limit.check_text(data)
    blocks = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
    lines = chain.from_iterable(map(io.StringIO, _whole_lines(blocks, limit.longest_line)))
    return enumerate(map(str.strip, lines), start=1)


def numbered_lines(data: bytes, limit: Limit) -> Iterator[tuple[int, str]]:
    """Yields each line with its number. Raises on invalid UTF-8 outside `#` comment lines."""
    for number, line in unchecked_lines(data, limit):
        if (STRAY in line or "\0" in line) and not line.startswith("#"):
            raise InputError(f"line {number}: {NOT_UTF8}")
        yield number, line


def content_lines(data: bytes, limit: Limit) -> Iterator[tuple[int, str]]:
    """Yields numbered lines, without blank lines, `#` comments and Markdown code fences."""
    lines = numbered_lines(data, limit)
    return ((number, line) for number, line in lines if line and not line.startswith(("#", "```")))


def split_fields(line: str) -> list[str]:
    """Splits a row of a table at any of the usual separators."""
    separator = next((each for each in "\t;" if each in line), ",")
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return [line]


def number_in(field: str) -> float:
    """Reads a number as a spreadsheet writes it, such as 2, 2.0, 2,5 or 2E+00, or gives NaN."""
    try:
        return float(field.replace(",", "."))
    except ValueError:
        return math.nan


def _unpacked(file: io.BufferedReader) -> io.BufferedIOBase:
    start = file.peek(4)
    if start.startswith(_GZIP_START):
        return gzip.GzipFile(fileobj=file)
    if start.startswith(_ZSTD_STARTS):
        return zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: 31})
    return file


def _unpacked_blocks(path: Path, on_read: Callable[[int], None]) -> Iterator[bytes]:
    with path.open("rb") as file, _unpacked(file) as stream:
        bytes_read = 0
        while block := stream.read(CHUNK_BYTES):
            yield block
            if file.tell() > bytes_read:
                on_read(file.tell() - bytes_read)
                bytes_read = file.tell()


def text_head(path: Path) -> str:
    """Returns the start of a file, plain or compressed, or nothing if that cannot be read."""
    try:
        return _plain(next(decoded(_unpacked_blocks(path, lambda _: None)), ""))
    except _READ_ERRORS:
        return ""


def is_binary(head: str) -> bool:
    """Whether the start of a file looks binary. UTF-16 without a byte-order mark does too."""
    controls = re.findall("[\x01-\x08]", head)
    return len(controls) > _MOST_CONTROL_CHARACTERS or 0 < head[:4].count("\0") < 4


def text_chunks(
    path: Path, on_read: Callable[[int], None] = lambda _: None, whole_lines: bool = True
) -> Iterator[bytes]:
    """Streams a file of any size, plain or compressed, as UTF-8.

    `on_read` is called with the number of bytes just read from disk. Without `whole_lines`, the
    text is decoded but not normalized, and a line may be of any length.
    """
    lines, blocks = 0, _unpacked_blocks(path, on_read)
    try:
        for chunk in _whole_lines(blocks, LONGEST_RECORD_LINE) if whole_lines else decoded(blocks):
            yield chunk.replace("\ufeff", "").encode()
            lines += chunk.count("\n")
    except (*_READ_ERRORS, InputError) as error:
        cause = getattr(error, "strerror", None) or error
        place = f"{path} past line {lines:,}" if lines else path
        raise DamagedFileError(f"cannot read {place}: {cause}") from None
