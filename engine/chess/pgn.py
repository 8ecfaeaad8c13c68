"""PGN, to and from the columns of stored games."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrow import string_array
from engine.chess.board import START_FEN
from engine.chess.native import core
from engine.chess.time_controls import speeds_of, times_of

# The tag that each column is written as, in order. The first seven are always written.
_TAGS = {
    "event": "Event",
    "site": "Site",
    "date": "Date",
    "round": "Round",
    "white": "White",
    "black": "Black",
    "result": "Result",
    "white_elo": "WhiteElo",
    "black_elo": "BlackElo",
    "white_title": "WhiteTitle",
    "black_title": "BlackTitle",
    "time_control": "TimeControl",
    "termination": "Termination",
    "fen": "FEN",
}
_ALWAYS_WRITTEN = list(_TAGS)[:7]
_UNKNOWN = pa.array(["", "?", "????.??.??"])


class Note(NamedTuple):
    cause: str
    detail: str
    line: int  # from 0


class ReadGames(NamedTuple):
    games: pa.Table
    skipped: list[Note]
    mended: list[Note]


def read_pgn(text: bytes) -> ReadGames:
    """Parses UTF-8 PGN into a table of games, with notes on those skipped or repaired."""
    found = core.read_pgn(text)

    def values(tag: str) -> pa.Array:
        strings = string_array(*found[tag.lower()])
        return pc.if_else(pc.is_in(strings, _UNKNOWN), None, strings)

    columns = {name: values(tag) for name, tag in _TAGS.items()}
    columns["date"] = pc.coalesce(columns["date"], values("UTCDate"))
    for name in ("white_elo", "black_elo"):
        is_rating = pc.match_substring_regex(columns[name], "^[1-9][0-9]{1,3}$")
        columns[name] = pc.if_else(is_rating, columns[name], None).cast(pa.int16())
    for name in ("white_title", "black_title"):
        title = pc.utf8_upper(pc.utf8_trim_whitespace(columns[name]))
        columns[name] = pc.if_else(pc.equal(title, "-"), None, title)  # PGN's "no title"
    seconds = pa.array(found["clocks"], mask=np.isnan(found["clocks"]))
    clocks = pa.ListArray.from_arrays(found["clock_offsets"], seconds)
    times = times_of(columns["time_control"], clocks)
    columns["speed"] = speeds_of(columns["time_control"], times)
    columns["moves"] = pa.ListArray.from_arrays(
        found["move_offsets"], string_array(*found["moves"])
    )
    if not times.has_sound_clocks.all():
        clocks = pc.if_else(times.has_sound_clocks, clocks, pa.scalar([], clocks.type))
    columns["clocks"] = clocks
    skipped, mended = (
        [Note(cause, detail.decode(errors="ignore"), line) for cause, detail, line in found[kind]]
        for kind in ("skipped", "mended")
    )
    return ReadGames(pa.table(columns), skipped, mended)


def format_pgn(game: Mapping[str, Any], sans: Sequence[str]) -> str:
    """Writes one game as PGN. `game` maps stored columns to values, and must have `result`."""
    lines = []
    for name, tag in _TAGS.items():
        value = game.get(name)
        if name == "fen" and value not in (None, START_FEN):
            lines += ['[SetUp "1"]', _tag(tag, value)]
        elif name != "fen" and (value is not None or name in _ALWAYS_WRITTEN):
            lines.append(_tag(tag, value or ("????.??.??" if name == "date" else "?")))
    _, side, *_, number = (game.get("fen") or START_FEN).split()
    words, clocks = list[str](), game.get("clocks") or [None] * len(sans)
    first_ply = 1 if side == "b" else 0
    for ply, (san, clock) in enumerate(zip(sans, clocks, strict=True), start=first_ply):
        is_numbered = ply % 2 == 0 or not words or words[-1].endswith("}")
        if is_numbered:
            words.append(f"{int(number) + ply // 2}{'...' if ply % 2 else '.'}")
        words.append(san)
        if clock is not None:
            # NULs stand in for the comment's spaces, so that wrapping does not split it.
            words.append(f"{{\0[%clk\0{_clock(clock)}]\0}}")
    text = textwrap.fill(" ".join([*words, game["result"]]), 79, break_on_hyphens=False)
    return "\n".join([*lines, "", text.replace("\0", " "), "", ""])


def _tag(name: str, value: object) -> str:
    text = " ".join(str(value).splitlines()).replace("\\", "\\\\").replace('"', '\\"')
    return f'[{name} "{text}"]'


def _clock(seconds: float) -> str:
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    (minutes, rest), fraction = divmod(whole, 60), f".{thousandths:03}".rstrip("0").rstrip(".")
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}{fraction}"
