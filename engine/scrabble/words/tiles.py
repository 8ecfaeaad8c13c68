"""Tile sets, in Macondo's format (`A,9,1,1`) and MAGPIE's (`A,a,9,1,1`)."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from engine.errors import InputError, explained
from engine.input_limits import TILES
from engine.scrabble.native import core
from engine.text import content_lines, number_in, split_fields

BLANK = 0
BLANK_FLAG = 0x80  # set on the letter that a played blank stands for

_ROW_FORMAT = "expected letter,count,score,vowel or letter,lower case,count,score,vowel"
_TURKISH_LOWER_CASE = {"I": "\N{LATIN SMALL LETTER DOTLESS I}", "İ": "i"}


class TileKind(NamedTuple):
    name: str  # in brackets if it is longer than one character
    blank_name: str
    copies: int
    score: int
    vowel: bool


class TileSet:
    """The tiles of one language. A tile's code is its index in `kinds`, and the blank's is 0."""

    def __init__(self, kinds: Iterable[TileKind]) -> None:
        self.kinds = tuple(kinds)
        if not self.kinds or self.kinds[BLANK].name != "?":
            raise InputError("its first row must be the blank, as in ?,2,0,0")
        names = [name for kind in self.kinds[1:] for name in (kind.name, kind.blank_name)]
        self.native = core.TileSet(self.kinds)
        for name in names:
            if name == "?" or names.count(name) > 1:
                raise InputError(f"two tiles are written '{name}'")

    @classmethod
    def parse(cls, data: bytes) -> "TileSet":
        kinds: list[TileKind] = []
        rows = [(number, split_fields(line)) for number, line in content_lines(data, TILES)]
        has_dotted_i = any(fields[0] == "İ" for _, fields in rows)
        for number, fields in rows:
            is_heading = not kinds and fields[0] != "?" and not any(map(_is_count, fields))
            if any(fields) and not is_heading:
                with explained(f"line {number}"):
                    kinds.append(_parse_row(fields, has_dotted_i))
        return cls(kinds)

    def to_csv(self) -> bytes:
        """Writes MAGPIE's format. Equal tile sets always give the same bytes."""
        rows = (
            f"{kind.name.strip('[]')},{kind.blank_name.strip('[]')},"
            f"{kind.copies},{kind.score},{kind.vowel:d}\n"
            for kind in self.kinds
        )
        return "".join(rows).encode()

    @property
    def total(self) -> int:
        return sum(kind.copies for kind in self.kinds)

    def read(self, text: str) -> bytes:
        return self.native.read(text)

    def spell_each(self, board: bytes) -> list[str]:
        """Spells each square's tile, with "" for an empty square."""
        return [self.spell([code]) if code else "" for code in board]

    def spell(self, codes: Iterable[int]) -> str:
        return "".join(
            self.kinds[code ^ BLANK_FLAG].blank_name if code & BLANK_FLAG else self.kinds[code].name
            for code in codes
        )

    def score(self, rack: bytes) -> int:
        return sum(self.kinds[code].score for code in rack)


def _is_count(field: str) -> bool:
    return (number := number_in(field)).is_integer() and 0 <= number < 10_000


def _parse_row(fields: list[str], has_dotted_i: bool) -> TileKind:
    name, *rest = fields
    if rest and not _is_count(rest[0]):
        lower, *rest = rest
    else:
        name, lower = name if name == name.upper() else name.upper(), name.lower()
        lower = _TURKISH_LOWER_CASE.get(name, lower) if has_dotted_i else lower
    numbers = rest[:3]
    if len(numbers) < 3 or not all(map(_is_count, numbers)):
        raise InputError(f"{_ROW_FORMAT}, not '{','.join(fields)[:40]}'")
    copies, score, vowel = (int(number_in(each)) for each in numbers)
    # Only 1 marks a vowel, since Macondo's Catalan set gives the consonant Ç a 10.
    return TileKind(_bracketed(name), _bracketed(lower), copies, score, vowel == 1)


def _bracketed(name: str) -> str:
    bare = name.removeprefix("[").removesuffix("]")
    if not bare.isprintable() or not re.fullmatch(r"[^\s\d\[\]./]{1,8}", bare):
        raise InputError(f"'{name[:20]}' cannot be the name of a tile")
    return bare if len(bare) == 1 else f"[{bare}]"
