"""Splits a stream of PGN into blocks of whole games, which can be parsed in parallel."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.chess.native import core
from engine.text import DamagedFileError

BLOCK_BYTES = 2 << 20
_MOST_IDLE_BYTES = 256 << 20  # a file is abandoned after this much with no new game
_TAIL_BYTES = 8 << 10  # the last game nearly always starts within this much of the end

# Patterns for the start of a game, most reliable first: an Event tag after a line that is not a tag
# (it ends even an unclosed comment), any tag after such a line, and a first move or a tag after a
# result (for games without tags).
_AFTER_OTHER_LINE = rb'[^\]"\s]\s*[\r\n]'
_STARTS = [
    re.compile(_AFTER_OTHER_LINE + rb'(?=\[Event ")'),
    re.compile(_AFTER_OTHER_LINE + rb'(?=\[\w+ ")'),
    re.compile(rb'(?:1-0|0-1|1/2-1/2|\*)\s+(?=1\.|\[\w+ ")'),
]


class Block(NamedTuple):
    text: bytes
    first_line: int  # from 1


def looks_like_pgn(head: str) -> bool:
    return re.search(r'(?im)^\W{0,80}\[(event|white|site|result|fen) +"', head) is not None


def blocks_of(chunks: Iterable[bytes]) -> Iterator[Block]:
    """Yields blocks of whole games. An overlong game is truncated, and the parser rejects it.

    If the stream is damaged, the whole games before the damage are yielded before the error.
    """
    pending, line, idle = bytearray(), 1, 0

    def taken(end: int) -> Block:
        nonlocal line
        block = Block(bytes(pending[:end]), line)
        del pending[:end]
        line += block.text.count(b"\n")
        return block

    try:
        for chunk in chunks:
            pending += chunk
            if idle:  # skipping the rest of an overlong game
                found = _STARTS[1].search(pending)
                passed = len(taken(found.end() if found else max(len(pending) - 100, 0)).text)
                idle = 0 if found else idle + passed
                if idle > _MOST_IDLE_BYTES:
                    raise DamagedFileError(f"it turns to junk before line {line:,}")
            elif len(pending) >= BLOCK_BYTES:
                start = _last_start(pending)
                idle = int(len(pending) - start > core.MAX_GAME_BYTES + _TAIL_BYTES)
                yield taken(len(pending) if idle else start)
    except DamagedFileError:
        if not idle:
            yield taken(_last_start(pending))
        raise
    if not idle:
        yield taken(len(pending))


def _last_start(text: bytearray) -> int:
    searches = [(_STARTS[0], max(len(text) - _TAIL_BYTES, 0)), *((each, 0) for each in _STARTS)]
    for pattern, first in searches:
        if starts := [found.end() for found in pattern.finditer(text, first)]:
            return starts[-1]
    return 0
