"""Word lists as people save them: a word a line, perhaps with a title and definitions."""

import re
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from engine.errors import InputError
from engine.files import content_lines
from engine.position import BOARD_SIZE
from engine.tiles import TileSet

MAX_WORDS = 8_000_000
_FIRST_FIELD = re.compile(r"[\s\"]*([^\s,;:|\"#]*)(.*)")
_STUDY_MARKS = "+*$"  # they flag new or rare words
_HEADINGS = {"WORD", "WORDS", "WORDLIST", "MOT", "MOTS", "WORT", "PALABRA", "PARAULA", "WOORD"}
_MAX_TITLE_LINES = 4
_LINES_TO_COMPARE = 200


class _Line(NamedTuple):
    number: int
    word: str
    rest: str


def read_word_list(data: bytes, tiles: TileSet, name: str) -> list[bytes]:
    """As tile codes. Whatever is left out is named in a warning."""
    lines = []
    for number, text in content_lines(data):
        word, rest = _FIRST_FIELD.match(text).groups()  # type: ignore[union-attr]
        if word or rest.strip(' \t,;"'):
            lines.append(_Line(number, word.rstrip(_STUDY_MARKS), rest.strip(' \t,;"')))
        if len(lines) > MAX_WORDS:
            raise InputError(f"it has more than the limit of {MAX_WORDS:,} words")
    encode = _encoder(tiles)
    titles = _count_title_lines(lines, encode)
    for line in lines[:titles]:
        warnings.warn(f"{name}, line {line.number} is taken for a title or heading", stacklevel=2)
    _check_one_word_a_line(lines[titles : titles + _LINES_TO_COMPARE], encode)

    words = []
    for line in lines[titles:]:
        if (codes := encode(line.word)) is None:
            strange = next((c for c in line.word if encode(c) is None), line.rest[:1])
            raise InputError(
                f"line {line.number}: '{(line.word or line.rest)[:30]}' has {strange!r}, which is "
                "not a tile; mend the line, or name the list's tile set with --tiles"
            )
        words.append(codes)
    playable = [word for word in words if 2 <= len(word) <= BOARD_SIZE]
    if not playable:
        raise InputError("it has no word of 2 to 15 letters")
    if left_out := len(words) - len(playable):
        warnings.warn(f"{name}: {left_out:,} words are not of 2 to 15 letters", stacklevel=2)
    return playable


def _encoder(tiles: TileSet) -> Callable[[str], bytes | None]:
    """A long tile is taken wherever its letters meet, with or without brackets."""
    codes = {}
    for code, kind in enumerate(tiles.kinds[1:], start=1):
        for name in (kind.name, kind.blank_name, kind.name.title()):
            codes[name] = codes[name.strip("[]")] = code
    symbol = re.compile("|".join([*map(re.escape, sorted(codes, key=len, reverse=True)), "."]))

    def encode(word: str) -> bytes | None:
        try:
            return bytes(map(codes.__getitem__, symbol.findall(word))) or None
        except KeyError:
            return encode(word.upper()) if word != word.upper() else None  # ß is SS

    return encode


def _count_title_lines(lines: list[_Line], encode: Callable[[str], bytes | None]) -> int:
    """A title's first word may be a real one, so it is known by how it differs from the rest."""
    top = min(_MAX_TITLE_LINES, len(lines) // 2)
    body = lines[top : top + _LINES_TO_COMPARE]
    cases = {(line.word.isupper(), line.word.islower()) for line in body}
    has_definitions = any(line.rest and not line.rest.startswith("#") for line in body)
    is_sorted = all(a.word.upper() <= b.word.upper() for a, b in pairwise(body))
    for index, (number, word, rest) in enumerate(lines[:top]):
        is_heading, says_more = word.upper() in _HEADINGS, rest and not rest.startswith("#")
        is_out_of_order = is_sorted and word.upper() > body[0].word.upper()
        signs = (
            encode(word) is None and (rest or not word.isalpha()),
            (word.isupper(), word.islower()) not in cases,
            says_more and not has_definitions,
            is_out_of_order and (is_heading or (says_more and len(body) >= _MAX_TITLE_LINES)),
        )
        if any(signs):
            continue
        if is_heading and not is_sorted:
            raise InputError(
                f"line {number}: '{word}' may be a heading or a word; delete it, or move it down"
            )
        return index
    return top


def _check_one_word_a_line(lines: list[_Line], encode: Callable[[str], bytes | None]) -> None:
    """Further words would be dropped as a definition, so they are told by their likeness."""

    def is_list(line: _Line) -> bool:
        words = [line.word, *re.split(r"[\s,;\"]+", line.rest)]
        alike = len({(word.isupper(), word.islower()) for word in words}) == 1
        in_order = words == sorted(words) or line.word.isupper() or len(lines) == 1
        return alike and in_order and all(map(encode, words))

    longer = [line for line in lines if line.rest]
    if longer and sum(map(is_list, longer)) >= 0.9 * len(longer):
        raise InputError(
            f"line {longer[0].number} seems to hold several words; put each on its own line, or "
            "start a definition with #"
        )
