"""How large each kind of file may be. `docs/limits.md` lists them."""

from typing import NamedTuple

from engine.errors import InputError

_MB = 1 << 20
LONGEST_RECORD_LINE = 4 * _MB  # allows for long notes, and for the holes that a crash leaves


class Limit(NamedTuple):
    """Limits for one kind of file: well above real files, but low enough to reject junk quickly."""

    kind: str
    size: int  # in bytes, once unpacked
    lines: int = 0  # for text
    longest_line: int = 64 << 10

    def check_size(self, size: int) -> None:
        if size > self.size:
            raise InputError(f"it is larger than the limit of {self.size >> 20} MB for {self.kind}")

    def check_text(self, data: bytes) -> None:
        self.check_size(len(data))
        if max(data.count(b"\n"), data.count(b"\r")) > self.lines:
            raise InputError(f"it has more than the limit of {self.lines:,} lines for {self.kind}")


NET = Limit("a net", 256 * _MB)
LEXICON = Limit("a lexicon", 128 * _MB, 8_000_000)
LEAVES = Limit("leave values", 128 * _MB, 8_000_000)
POSITIONS = Limit("a file of positions", 128 * _MB, 2_000_000)
GCG = Limit("a GCG file", 32 * _MB, 1_000_000, LONGEST_RECORD_LINE)
WIN_TABLE = Limit("a win table", 16 * _MB, 10_000)
TILES = Limit("a tile set", _MB, 10_000)
RECIPE = Limit("a recipe", _MB, 10_000)
