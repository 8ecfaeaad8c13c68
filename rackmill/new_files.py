"""Creates the text files that commands export, compressed or not."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from engine.errors import RackmillError
from engine.files import FilePath, written_whole

_PACKING = {".gz": "gzip", ".zst": "zstd"}


def with_packings(suffix: str) -> tuple[str, ...]:
    return suffix, *(suffix + packing for packing in _PACKING)


@contextmanager
def new_file(out: FilePath, suffixes: tuple[str, ...]) -> Iterator[Any]:
    """Opens a new file to write atomically. A name ending in .gz or .zst is compressed."""
    path = Path(out)
    if "://" in os.fspath(out) or not path.name.endswith(suffixes) or path.exists():
        raise RackmillError(f"--out must be a new local file that ends in {', '.join(suffixes)}")
    try:
        with (
            written_whole(path) as partial,
            partial.open("wb") as plain,
            pa.output_stream(plain, compression=_PACKING.get(path.suffix)) as file,
        ):
            yield file
    except OSError as error:
        raise RackmillError(f"cannot write {path}: {error.strerror or error}") from None
