"""Reads one block of PGN, and keeps the games that pass the filters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from engine.chess.pgn import Note, read_pgn
from engine.chess.pgn_blocks import Block
from workers.import_tally import DAMAGED, ImportTally

FILTERED = "the filters"


@dataclass(frozen=True)
class Piece:
    """One block of a PGN file, or the error at which reading the file stopped."""

    number: int
    file: str
    block: Block = field(repr=False)
    damage: str | None = None
    is_last: bool = False

    def __len__(self) -> int:
        return 1

    def __str__(self) -> str:
        return f"{self.file} from line {self.block.first_line:,}"


class ReadPiece(NamedTuple):
    games: pa.Table
    skipped: ImportTally
    mended: ImportTally


@dataclass(frozen=True)
class PieceReader:
    filters: Mapping[str, Any]

    def __call__(self, piece: Piece) -> ReadPiece:
        def tally(notes: list[Note]) -> ImportTally:
            counted = ImportTally()
            for cause, detail, line in notes:
                counted.add(cause, f"{piece.file}, line {piece.block.first_line + line}: {detail}")
            return counted

        games, skipped, mended = read_pgn(piece.block.text)
        found = ReadPiece(_filtered(games, self.filters), tally(skipped), tally(mended))
        if left_out := len(games) - len(found.games):
            found.skipped.counts[FILTERED] += left_out
        if piece.damage:
            found.skipped.add(DAMAGED, piece.damage)
        return found


def _filtered(games: pa.Table, filters: Mapping[str, Any]) -> pa.Table:
    """Keeps the games that pass every filter. An unknown rating or speed fails its filter."""
    ratings, plies = (games["white_elo"], games["black_elo"]), pc.list_value_length(games["moves"])
    tests: dict[str, Callable[[Any], Any]] = {
        "min_elo": lambda elo: pc.and_(*(pc.greater_equal(each, elo) for each in ratings)),
        "max_elo": lambda elo: pc.and_(*(pc.less_equal(each, elo) for each in ratings)),
        "speeds": lambda speeds: pc.is_in(games["speed"], pa.array(speeds)),
        "event": lambda start: pc.starts_with(games["event"], start, ignore_case=True),
        "min_plies": lambda fewest: pc.greater_equal(plies, fewest),
        "max_plies": lambda most: pc.less_equal(plies, most),
    }
    passes = [tests[name](value) for name, value in filters.items()]
    return games.filter(reduce(pc.and_, passes)) if passes else games
