"""PGN's time controls, such as `600+5`, and Lichess's classes of them."""

import math
import re

SPEEDS = {"ultrabullet": 30, "bullet": 180, "blitz": 480, "rapid": 1500, "classical": 86_400}
CORRESPONDENCE = "correspondence"
_USUAL_MOVES = 40


def base_and_increment(control: str | None) -> tuple[float, float]:
    """In seconds, of the first period. Both are NaN if there is no clock, or it is unknown."""
    found = re.match(r"(?:\d+/)?(\d{1,7})(?:\+(\d{1,5}))?(?::|$)", control or "", re.ASCII)
    return (float(found[1]), float(found[2] or 0)) if found else (math.nan, math.nan)


def speed_of(control: str | None) -> str | None:
    base, increment = base_and_increment(control)
    if math.isnan(base):
        return CORRESPONDENCE if control == "-" else None
    seconds = base + _USUAL_MOVES * increment
    return next((speed for speed, limit in SPEEDS.items() if seconds < limit), CORRESPONDENCE)
