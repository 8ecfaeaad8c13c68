"""Counts as people type them: `54M`, `250k`, `1.26M`, `54_000_000`, `54,000,000`."""

import re
from fractions import Fraction

_SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_COUNT = re.compile(
    r"([0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,20}(?:_[0-9]{3}){0,5})(\.[0-9]{1,9})? ?([kmbg]?)"
)


def parse_count(text: str) -> int:
    found = _COUNT.fullmatch(text.strip().lower())
    # "1.000" and "1,260M" mean other numbers in other countries.
    ambiguous = found and ("," in found[1] if found[3] else found[2])
    if found and not ambiguous:
        count = Fraction(re.sub("[,_]", "", found[1]) + (found[2] or "")) * _SCALES[found[3]]
        if count.denominator == 1 and count > 0:
            return int(count)
    raise ValueError(f"'{text}' is not a count; write a whole number such as 5000, 250k or 1.26M")
