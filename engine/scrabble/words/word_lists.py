"""Reads word lists: one word per line, perhaps with a title and definitions."""

import operator
import re
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.input_limits import LEXICON
from engine.scrabble.position import BOARD_SIZE
from engine.scrabble.words.tiles import TileSet
from engine.text import content_lines

_FIRST_FIELD = re.compile(r"[\s\"]*([^\s,;:|\"#]*)(.*)")
_STUDY_MARKS = "+*$"  # they flag new or rare words
_HEADINGS = {"WORD", "WORDS", "WORDLIST", "MOT", "MOTS", "WORT", "PALABRA", "PARAULA", "WOORD"}
_MAX_TITLE_LINES = 4
_LINES_TO_COMPARE = 200
_SURELY_SORTED = 6  # this many lines in order show that a list is sorted


class _Line(NamedTuple):
    number: int
    word: str
    rest: str
    codes: bytes | None  # None if the word has a letter that is not a tile

    @property
    def says_more(self) -> bool:
        return bool(self.rest) and not self.rest.startswith("#")


def read_word_list(data: bytes, tiles: TileSet, name: str) -> list[bytes]:
    """Returns the words as tile codes, and warns about whatever it leaves out."""
    encode = _encoder(tiles)
    lines = _read_lines(data, encode)
    titles = _count_outsiders(lines, operator.gt)
    end = len(lines) - _count_outsiders(lines[titles:][::-1], operator.lt)
    for line in lines[:titles] + lines[end:]:
        warnings.warn(f"{name}, line {line.number} is taken for a title or a footer", stacklevel=2)
    lines = lines[titles:end]
    _check_one_word_a_line(lines, encode)
    if defined := [line for line in lines if line.says_more]:
        number, word, rest, _ = defined[0]
        warnings.warn(
            f"{name}: on {len(defined):,} lines the text after the first word is taken for a "
            f"definition, as '{rest[:20]}' after {word[:20]} on line {number}",
            stacklevel=2,
        )

    words = [_codes_of(line, encode) for line in lines]
    playable = [word for word in words if 2 <= len(word) <= BOARD_SIZE]
    if not playable:
        raise InputError("it has no word of 2 to 15 letters")
    if left_out := len(words) - len(playable):
        warnings.warn(f"{name}: {left_out:,} words are not of 2 to 15 letters", stacklevel=2)
    return playable


def _read_lines(data: bytes, encode: Callable[[str], bytes | None]) -> list[_Line]:
    """Splits each line into its word and the rest. Raises early on junk, to bound memory."""
    lines: list[_Line] = []
    for number, text in content_lines(data, LEXICON):
        word, rest = _FIRST_FIELD.match(text).groups()  # type: ignore[union-attr]
        word, rest = word.rstrip(_STUDY_MARKS), rest.strip(' \t,;"')
        if word or rest:
            lines.append(_Line(number, word, rest, encode(word)))
        if len(lines) > 2 * _MAX_TITLE_LINES:
            _codes_of(lines[-1 - _MAX_TITLE_LINES], encode)  # raises; too far in to be a title
        if len(lines) == _LINES_TO_COMPARE and all(len(x.word) > 4 * BOARD_SIZE for x in lines):
            raise InputError("its first lines are far too long to be words")
    return lines


def _codes_of(line: _Line, encode: Callable[[str], bytes | None]) -> bytes:
    if line.codes is None:
        strange = next((c for c in line.word if encode(c) is None), line.rest[:1])
        raise InputError(
            f"line {line.number}: '{(line.word or line.rest)[:30]}' has {strange!r}, which is "
            "not a tile; mend the line, or name the list's tile set with --tiles"
        )
    return line.codes


def _encoder(tiles: TileSet) -> Callable[[str], bytes | None]:
    """Makes a word encoder. It prefers multi-letter tiles, written with or without brackets."""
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


def _count_outsiders(lines: list[_Line], misordered: Callable[[Any, Any], Any]) -> int:
    """Counts the leading lines that are titles, or footers if the lines are reversed.

    A title may start with a real word, so it is recognized by how it differs from later lines.
    """
    top = min(_MAX_TITLE_LINES, len(lines) // 2)
    body = lines[top : top + _LINES_TO_COMPARE]
    cases = {(line.word.isupper(), line.word.islower()) for line in body}
    has_definitions = any(line.says_more for line in body)
    # Only ASCII words test the order, since lists differ on where accents and digraphs sort.
    plain = [line.word.upper() for line in body if line.word.isascii()]
    is_sorted = len(plain) > 1 and not any(misordered(a, b) for a, b in pairwise(plain))
    for index, line in enumerate(lines[:top]):
        word, is_heading = line.word, line.word.upper() in _HEADINGS
        is_out_of_order = is_sorted and word.isascii() and misordered(word.upper(), plain[0])
        is_first = misordered is operator.gt
        signs = (
            line.codes is None and (line.says_more or (is_first and not word.isalpha())),
            (word.isupper(), word.islower()) not in cases and (is_first or line.says_more),
            line.says_more and not has_definitions and (is_first or is_out_of_order),
            is_first and is_out_of_order and (is_heading or line.says_more),
        )
        if any(signs):
            continue
        if is_first and (
            (is_out_of_order and len(plain) >= _SURELY_SORTED) or (is_heading and not is_sorted)
        ):
            raise InputError(
                f"line {line.number}: '{word}' may be a heading or a word; delete or move it"
            )
        return index
    return top


def _check_one_word_a_line(lines: list[_Line], encode: Callable[[str], bytes | None]) -> None:
    """Raises if lines seem to hold several words, as all but the first would be dropped."""

    def may_be_words(line: _Line) -> bool:
        words = [line.word, *re.split(r"[\s,;\"]+", line.rest)]
        alike = len({(word.isupper(), word.islower()) for word in words}) == 1
        in_order = words == sorted(words) or line.word.isupper() or len(lines) == 1
        return alike and (in_order or are_few) and all(map(encode, words))

    longer = [line for line in lines if line.says_more]
    are_few = len(longer) < len(lines) / 2  # then each may be a phrase, such as "ice cream"
    sample = longer if are_few else longer[:_LINES_TO_COMPARE]
    doubtful = list(filter(may_be_words, sample))
    if doubtful and (are_few or len(doubtful) >= 0.9 * len(sample)):
        raise InputError(
            f"line {doubtful[0].number} seems to hold several words; put each on its own line, or "
            "start a definition with #"
        )
