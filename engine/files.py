"""Reading the files that users supply, and writing files whole."""

import gzip
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError

# Far above any real word graph or leave file, and small enough to refuse a wrong file at once.
MAX_FILE_BYTES = 256 << 20

FilePath = str | PathLike[str]


class Asset(NamedTuple):
    """A file that games are played with, such as a word graph."""

    name: str
    data: bytes

    @classmethod
    def read(cls, path: FilePath) -> "Asset":
        return cls(Path(path).name.removesuffix(".gz"), read_file(Path(path)))


def read_file(path: Path) -> bytes:
    """Reads a whole file, and decompresses it if its name ends in .gz."""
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
    """Yields a temporary path with the same suffix, and renames it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{draft_name or secrets.token_hex(8)}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
