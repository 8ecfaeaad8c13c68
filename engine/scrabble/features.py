"""The net's inputs, as `docs/network.md` defines them. The core builds them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.scrabble.native import core
from engine.scrabble.position import BOARD_SIZE, RACK_SIZE, SQUARES, Move, Situation
from engine.scrabble.replay import Picks, Turns
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.lexicon_files import parse_tiles
from engine.scrabble.words.tiles import BLANK, TileSet

_ENGLISH = parse_tiles(None)


class InputShape(NamedTuple):
    letters: int

    @classmethod
    def of_tiles(cls, tiles: TileSet) -> "InputShape":
        return cls(len(tiles.kinds) - 1)

    @classmethod
    def of_scalars(cls, scalars: int) -> "InputShape":
        return cls((scalars - 20) // 2)

    @property
    def planes(self) -> int:
        return 3 * self.letters + 7

    @property
    def scalars(self) -> int:
        return 2 * self.letters + 20


class Features(NamedTuple):
    planes: NDArray[np.uint8]  # [rows, 225, bytes]: each square's planes as bits, lowest first
    scalars: NDArray[np.float32]  # [rows, scalars]

    @classmethod
    def from_flat(
        cls, shape: InputShape, planes: NDArray[np.uint8], scalars: NDArray[np.float32]
    ) -> "Features":
        square_bytes = (shape.planes + 7) // 8
        return cls(planes.reshape(-1, SQUARES, square_bytes), scalars.reshape(-1, shape.scalars))

    def board(self) -> NDArray[np.uint8]:
        """Unpacks the planes to [rows, planes, 15, 15], each 0 or 1."""
        count = InputShape.of_scalars(self.scalars.shape[1]).planes
        # Transpose before unpacking, while there is an eighth as much data to move.
        by_byte = np.ascontiguousarray(self.planes.transpose(0, 2, 1))
        board = by_byte[:, np.arange(count) // 8]
        board >>= (np.arange(count, dtype=np.uint8) % 8)[:, None]
        board &= 1
        return np.ascontiguousarray(board).reshape(-1, count, BOARD_SIZE, BOARD_SIZE)


class Judgement(NamedTuple):
    """A net's outputs for some rows."""

    value: NDArray[np.float32]
    spread: NDArray[np.float32]


def power_tiles(tiles: TileSet) -> list[int]:
    """Returns the blank and the five highest-scoring letters.

    English has S in place of K, as Macondo's nets do.
    """
    if tiles.kinds == _ENGLISH.kinds:
        return list(tiles.read("?JQSXZ"))
    dearest = sorted(range(1, len(tiles.kinds)), key=lambda code: -tiles.kinds[code].score)
    return [BLANK, *sorted(dearest[:5])]


def example_rows(
    lexicon: Lexicon, parts: Sequence[tuple[core.Examples | None, NDArray[np.int32]]]
) -> dict[str, NDArray[Any]]:
    """Builds features and labels from rows of (example or -1 for padding, 1 to transpose)."""
    rows = core.example_rows(lexicon.tables, power_tiles(lexicon.tiles), parts)
    shape = InputShape.of_tiles(lexicon.tiles)
    return (
        rows
        | Features.from_flat(shape, rows["planes"], rows["scalars"])._asdict()
        | {"transposed": rows["transposed"].view(np.bool_)}
        | {"squares": rows["squares"].reshape(-1, 4, RACK_SIZE)}
    )


def turn_features(lexicon: Lexicon, picked: Iterable[tuple[Turns, Picks]]) -> Features:
    """Builds a row for each of these stored turns, in order and untransposed."""
    parts = []
    for turns, picks in picked:
        choices = np.zeros((len(picks.game), 2), np.int32)
        choices[:, 0] = np.arange(len(choices))
        parts.append((turns.examples(np.arange(len(turns.offsets) - 1), picks), choices))
    rows = example_rows(lexicon, parts)
    return Features(rows["planes"], rows["scalars"])


def candidate_features(
    lexicon: Lexicon, groups: Iterable[tuple[Situation, Sequence[Move]]]
) -> Features:
    """Builds a row for each move of each group, in order."""
    native = [
        (situation.position, situation.native_history, [move.native for move in moves])
        for situation, moves in groups
    ]
    flat = core.candidate_features(lexicon.tables, power_tiles(lexicon.tiles), native)
    return Features.from_flat(InputShape.of_tiles(lexicon.tiles), *flat)


def net_choice(moves: Sequence[Move], judgement: Judgement) -> int:
    """Returns the index of the move that a net player makes."""
    return core.net_choice([move.score for move in moves], *judgement)
