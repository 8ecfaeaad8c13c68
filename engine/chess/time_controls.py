"""Parses PGN time controls, such as `600+5`, and sorts them into Lichess's speeds."""

import math
import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

SPEEDS = {"ultrabullet": 30, "bullet": 180, "blitz": 480, "rapid": 1500, "classical": 86_400}
CORRESPONDENCE = "correspondence"
_USUAL_MOVES = 40
_MISFIT = 30  # if the first clock and the control differ by this factor, their units differ
_CONTROL = re.compile(
    r"""(?:\d+/)? (?P<base>\d{1,7}(?:\.\d+)?) (?: (?P<minutes>m|mins?|minutes|') | s|sec )?
    (?: \+ (?P<increment>\d{1,5}(?:\.\d+)?) (?:s|secs?|seconds|''|")? )? (?::|$)""",
    re.ASCII | re.VERBOSE | re.IGNORECASE,
)


class Times(NamedTuple):
    """Each game's first time period, in seconds. NaN if the game is untimed or it is unknown."""

    base: NDArray[np.float32]
    increment: NDArray[np.float32]
    has_sound_clocks: NDArray[np.bool_]  # whether the game's clocks are really the seconds left


def times_of(controls: pa.Array, clocks: pa.ListArray) -> Times:
    """Parses each game's time control. Its first clock shows if the base is in minutes."""
    coded = controls.dictionary_encode("encode")
    parsed = np.array([_as_written(each) for each in coded.dictionary.to_pylist()], np.float32)
    base, increment = parsed.reshape(-1, 2)[coded.indices.to_numpy()].T
    first = _first_clocks(clocks)
    is_in_minutes = (base > 0) & (first > _MISFIT * base) & (first > 2 * (base + increment))
    base[is_in_minutes] *= 60
    fits_no_unit = is_in_minutes & (first > 1.5 * base + 2 * increment)
    base[fits_no_unit] = increment[fits_no_unit] = np.nan
    # Chess.com's daily games give the time that a move took, and some boards leave out the seconds.
    is_unsound = (base >= SPEEDS["classical"]) | (first < base / _MISFIT)
    return Times(base, increment, ~is_unsound)


def speeds_of(controls: pa.Array, times: Times) -> pa.Array:
    seconds = times.base + _USUAL_MOVES * times.increment
    classes = np.searchsorted(list(SPEEDS.values()), seconds, side="right")
    speeds = pa.array([*SPEEDS, CORRESPONDENCE]).take(pa.array(classes, mask=np.isnan(seconds)))
    return pc.if_else(pc.equal(controls, "-"), CORRESPONDENCE, speeds)


def _as_written(control: str | None) -> tuple[float, float]:
    if not (found := _CONTROL.match((control or "").replace(" ", ""))):
        return math.nan, math.nan
    return float(found["base"]) * (60 if found["minutes"] else 1), float(found["increment"] or 0)


def _first_clocks(clocks: pa.ListArray) -> NDArray[np.float32]:
    """Returns each game's first recorded clock, or NaN if it has none."""
    seconds, offsets = clocks.values.to_numpy(zero_copy_only=False), clocks.offsets.to_numpy()
    known = np.append(np.flatnonzero(~np.isnan(seconds)), len(seconds))
    first = known[np.searchsorted(known, offsets[:-1])]
    return np.where(first < offsets[1:], np.append(seconds, np.float32("nan"))[first], np.nan)
