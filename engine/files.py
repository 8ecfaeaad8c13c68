"""Reading the files that users supply."""

import json
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from engine.errors import InputError

# Far above any real word graph or leave file, and small enough to refuse a wrong file at once.
MAX_FILE_BYTES = 256 << 20


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    return data


def content_lines(data: bytes) -> Iterator[tuple[int, str]]:
    """Each line of a text file with its number, less blank lines and `#` comments."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line} is not Unicode text; save the file as UTF-8") from None
    for number, raw in enumerate(unicodedata.normalize("NFC", text).splitlines(), start=1):
        # Files joined with `cat` carry byte-order marks inside.
        content = raw.removeprefix("\ufeff").strip()
        if content and not content.startswith("#"):
            yield number, content
