"""This machine's cache of derived tables. One process builds each, and all memory-map it."""

import mmap
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from engine.errors import InputError
from engine.files import written_whole

Block = NDArray[np.uint8]
_CHECKSUM_BYTES = 4


def cache_folder() -> Path:
    if chosen := os.environ.get("RACKMILL_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rackmill"


def cached_block(name: str, build: Callable[[], Block]) -> Block:
    """Memory-maps the named cache file, building it first if it is missing or damaged."""
    path = cache_folder() / name
    try:
        if (block := _map_if_sound(path)) is not None:
            return block
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            while (block := _map_if_sound(path)) is None:
                _write(path, build())
            return block
    except OSError as error:
        raise InputError(
            f"cannot write the lexicon's tables in {path.parent}: {error.strerror}; "
            "set RACKMILL_CACHE to a folder with room"
        ) from None


def _checksum(block: Block) -> bytes:
    return zlib.crc32(block.data).to_bytes(_CHECKSUM_BYTES)


def _write(path: Path, block: Block) -> None:
    # The file is renamed into place, so a copy that another process has mapped never changes. The
    # lock makes a fixed temporary name safe, so killed builds do not pile up files.
    with written_whole(path, draft_name=path.stem) as partial, partial.open("wb") as file:
        file.write(block.data)
        file.write(_checksum(block))


def _map_if_sound(path: Path) -> Block | None:
    try:
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (FileNotFoundError, NotADirectoryError, ValueError):  # mmap refuses an empty file
        return None
    # Lookups jump all over the tables, so large pages make them faster. Not every system has them.
    with suppress(AttributeError, OSError):
        mapped.madvise(mmap.MADV_HUGEPAGE)
    block = np.frombuffer(mapped, np.uint8)[:-_CHECKSUM_BYTES]
    return block if _checksum(block) == mapped[-_CHECKSUM_BYTES:] else None
