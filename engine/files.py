"""Reads the files that users supply, and writes files atomically."""

import gzip
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fsencode
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError, explained
from engine.input_limits import Limit

FilePath = str | PathLike[str]


class Asset(NamedTuple):
    """A file that games are played with, such as a word graph."""

    name: str
    data: bytes

    @classmethod
    def read(cls, path: FilePath, limit: Limit) -> "Asset":
        name = printable(Path(path).name.removesuffix(".gz"))
        return cls(name, read_file(Path(path), limit))


def printable(name: str) -> str:
    """Replaces the bytes of a file name that are not UTF-8, so that it can be stored or shown."""
    return fsencode(name).decode(errors="replace")


def read_file(path: Path, limit: Limit) -> bytes:
    """Reads a whole file, and decompresses it if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(limit.size + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None
    with explained(str(path)):
        limit.check_size(len(data))
    return data


@contextmanager
def written_whole(path: Path, draft_name: str = "") -> Iterator[Path]:
    """Yields a temporary path with the same suffix, and renames it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{draft_name or secrets.token_hex(8)}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
