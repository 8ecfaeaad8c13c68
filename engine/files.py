"""Reading the files that users supply, and writing files whole."""

import csv
import gzip
import io
import json
import secrets
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError

# Far above any real word graph or leave file, and small enough to refuse a wrong file at once.
MAX_FILE_BYTES = 256 << 20


def read_file(path: Path) -> bytes:
    """Unpacks a file whose name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    return data


@contextmanager
def written_whole(path: Path, draft_name: str = "") -> Iterator[Path]:
    """A path to write to, with the same suffix, which takes this one's place if all goes well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{draft_name or secrets.token_hex(8)}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def content_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Each line of a text file with its number, less blank lines and `#` comments."""
    lines = numbered_lines(data)
    return ((number, line) for number, line in lines if line and not line.startswith("#"))


def numbered_lines(data: bytes) -> Iterator[tuple[int, str]]:
    text = unicodedata.normalize("NFC", decode_text(data))
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        # Files joined with `cat` carry byte-order marks inside.
        yield number, line.removeprefix("\ufeff").strip()


def decode_text(data: bytes) -> str:
    """Unicode in any of its encodings, or else Latin-1 as Windows extends it."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        # Sound UTF-8 elsewhere in the file shows that this is damage, and not another encoding.
        if encoding != "utf-8" or not data.decode(errors="ignore").isascii():
            raise InputError(f"line {line} is not {encoding} text, as the rest is") from None
        return data.decode("cp1252", errors="replace")


def split_fields(line: str) -> list[str]:
    """A row of a table, with any of the usual separators."""
    separator = next((each for each in "\t;" if each in line), ",")
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return [line]
