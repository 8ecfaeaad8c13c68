"""The input of `analyze`."""

import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from engine.errors import InputError, explained
from engine.files import read_file
from engine.input_limits import POSITIONS
from engine.text import content_lines


class PositionsFile:
    """A file, or standard input, which is read once however many games look at it."""

    def __init__(self, name: str) -> None:
        self.name, self.path, self._is_piped = name, Path(name), name == "-"

    def __str__(self) -> str:
        return "standard input" if self._is_piped else self.name

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields each position with its line's number."""
        data = self._data
        with explained(str(self)):
            lines = content_lines(data, POSITIONS)
            if not (first := next(lines, None)):
                raise InputError("it holds no position")
            yield first
            yield from lines

    @cached_property
    def _data(self) -> bytes:
        if self._is_piped:
            return sys.stdin.buffer.read(POSITIONS.size + 1)
        if self.path.is_dir():
            raise InputError(f"{self} is a folder; name one of a dataset's games with --game")
        return read_file(self.path, POSITIONS)
