"""Reads a text file of any size, plain or compressed, as whole lines of UTF-8."""

import codecs
import json
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from engine.errors import InputError

CHUNK_BYTES = 4 << 20  # also the longest line
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


class DamagedFileError(InputError):
    """The chunks before it were sound."""


def text_chunks(path: Path, on_read: Callable[[int], None] = lambda _: None) -> Iterator[bytes]:
    """`on_read` is told how many of the file's own bytes have been read."""
    pending, lines, decoder = b"", 0, None
    try:
        with pa.OSFile(str(path)) as file:
            start = file.read(4)
            file.seek(0)
            packing = next(
                (n for magic, n in _COMPRESSIONS.items() if start.startswith(magic)), None
            )
            stream = pa.input_stream(file, compression=packing)
            while data := stream.read(CHUNK_BYTES):
                if not (pending or lines) and "8" not in (encoding := json.detect_encoding(data)):
                    decoder = codecs.getincrementaldecoder(encoding)("replace")
                data = pending + (decoder.decode(data).encode() if decoder else data)
                end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r", 0, -1) + 1)
                if len(pending := data[end:]) >= CHUNK_BYTES:
                    raise InputError(f"{path}, line {lines + 1:,} is over {CHUNK_BYTES >> 20} MB")
                if end:
                    yield (chunk := _plain(data[:end]))
                    lines += chunk.count(b"\n")
                on_read(file.tell())
    except (OSError, pa.ArrowException) as error:
        cause = str(error).rpartition("] ")[2]
        raise DamagedFileError(
            f"cannot read {path}{f' past line {lines:,}' * bool(lines)}: {cause}"
        ) from None
    if pending:
        yield _plain(pending)


def _plain(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.isascii():
        return data
    text = data.decode(errors="surrogateescape")
    # Bytes that are not UTF-8 are taken for Latin-1. If that is wrong, they make no tile or word.
    text = text.translate({0xDC00 + byte: byte for byte in range(0x80, 0x100)} | {0xFEFF: None})
    return unicodedata.normalize("NFC", text).encode()
