"""Leave values as a table of text, with a row such as `?AE,31.2` for each leave."""

import math

from engine.errors import InputError
from engine.input_limits import LEAVES
from engine.scrabble.words.tiles import BLANK_FLAG, TileSet
from engine.scrabble.words.writers import Klv2Writer
from engine.text import content_lines, number_in, split_fields

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_MAX_TITLE_LINES = 4


def klv2_from_table(data: bytes, tiles: TileSet) -> bytes:
    values: dict[bytes, float] = {}
    for index, (number, line) in enumerate(content_lines(data, LEAVES)):
        if not any(fields := split_fields(line)):
            continue
        if (row := _parse_row(fields, tiles)) is None:
            if values or index >= _MAX_TITLE_LINES:
                raise InputError(f"line {number}: expected leave,value and not '{line[:30]}'")
        elif values.setdefault(*row) != row[1]:
            raise InputError(f"line {number}: {fields[0]} has another value already")
    leaves = tiles.native.leaves()
    if missing := [leave for leave in leaves if leave not in values]:
        shortest = tiles.spell(sorted(missing, key=len)[0])
        raise InputError(
            f"it lacks {len(missing):,} of the {len(leaves):,} leaves, such as {shortest}"
        )
    return Klv2Writer(tiles).write([values[leave] for leave in leaves])


def _parse_row(fields: list[str], tiles: TileSet) -> tuple[bytes, float] | None:
    try:
        leave, value = filter(None, fields)
        codes = (code & ~BLANK_FLAG for code in tiles.read(leave))  # ignores case
        number = number_in(value)
    except (InputError, ValueError):
        return None
    return (bytes(sorted(codes)), number) if math.isfinite(number) else None
