"""A board's lanes, which are its rows and columns, and the spots in them where a word could go."""

import re
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from engine.scrabble.plain_summary.words import Words
from engine.scrabble.position import premiums
from engine.scrabble.words.tiles import BLANK_FLAG

_PREMIUMS = premiums()  # each square's letter and word multipliers
_AS_LETTERS = bytes(tile % BLANK_FLAG for tile in range(256))


class Square(NamedTuple):
    tile: int  # 0 if it is empty
    letter_premium: int
    word_premium: int
    before: bytes = b""  # the tiles that touch an empty square from the crossing lane
    after: bytes = b""

    @property
    def is_crossed(self) -> bool:
        return bool(self.before or self.after)


class Lane(NamedTuple):
    squares: tuple[Square, ...]
    is_down: bool
    opens: bool  # whether it is the middle row of an empty board


class Spot(NamedTuple):
    start: int
    pattern: bytes  # the word's letters, with 0 for each square to fill
    weights: dict[int, int]  # for each such square, how many times its tile is scored
    base: int  # the score of the tiles on the board, and of a bingo
    allowed: dict[int, list[int]]  # the letters that each such square's cross word allows

    @property
    def through(self) -> bytes:
        return self.pattern.replace(b"\0", b"")

    def fits(self, word: bytes) -> bool:
        return all(
            letter == given if given else letter in self.allowed[self.start + index]
            for index, (letter, given) in enumerate(zip(word, self.pattern, strict=True))
        )


def lanes_of(board: bytes) -> Iterator[Lane]:
    rows = [board[15 * row : 15 * row + 15] for row in range(15)]
    columns = [board[column::15] for column in range(15)]
    for crossing in (columns, rows):
        for number in range(15):
            squares = []
            for at, line in enumerate(crossing):
                runs = line[:number].rpartition(b"\0")[2], line[number + 1 :].partition(b"\0")[0]
                premium = _PREMIUMS[15 * number + at]  # the board is symmetric
                squares.append(Square(line[number], *premium, *(() if line[number] else runs)))
            opens = crossing is columns and number == 7 and not any(board)
            yield Lane(tuple(squares), crossing is rows, opens)


def spots_of(words: Words, lane: Lane) -> Iterator[Spot]:
    """Lists the stretches that one to seven tiles could fill, whatever the rack."""
    line = bytes(square.tile for square in lane.squares)
    letters, padded = line.translate(_AS_LETTERS), b"\0" + line + b"\0"
    allowed = {at: _cross_check(words, square) for at, square in enumerate(lane.squares)}
    for start in (at for at in range(14) if not padded[at]):
        for end in (at for at in range(start + 2, 16) if not padded[at + 1]):
            empty = {at: lane.squares[at] for at in range(start, end) if not line[at]}
            if len(empty) > 7 or not all(allowed[at] for at in empty):
                break
            is_crossed, pattern = any(x.is_crossed for x in empty.values()), letters[start:end]
            is_joined = is_crossed or any(pattern) or (lane.opens and 7 in empty)
            is_listed_across = lane.is_down and len(empty) == 1 and is_crossed
            if not (empty and is_joined and _may_be_word(words, pattern)) or is_listed_across:
                continue
            multiplier = prod(square.word_premium for square in empty.values())
            weights = {
                at: square.letter_premium * (multiplier + square.word_premium * square.is_crossed)
                for at, square in empty.items()
            }
            base = multiplier * words.score(filter(None, line[start:end])) + 50 * (len(empty) == 7)
            base += sum(x.word_premium * words.score(x.before + x.after) for x in empty.values())
            yield Spot(start, pattern, weights, base, allowed)


def _cross_check(words: Words, square: Square) -> list[int]:
    if not square.is_crossed:
        return list(words.letters)
    before, after = square.before.translate(_AS_LETTERS), square.after.translate(_AS_LETTERS)
    return [letter for letter in words.letters if before + bytes([letter]) + after in words.words]


def _may_be_word(words: Words, pattern: bytes) -> bool:
    """Whether each run of tiles stands at that place in some word. A phony may stand anywhere."""
    return all(
        (min(run.start(), 7), min(len(pattern) - run.end(), 7)) in words.shapes[run[0]]
        for run in re.finditer(rb"[^\0]+", pattern)
        if run[0] in words.shapes
    )
