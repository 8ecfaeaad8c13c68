"""Chooses the fastest build of the cores that this CPU can run. All give the same results."""

import os

from engine._cpu import has_avx2

# Each game's engine version. Raise it when, and only when, a seed would give different games.
SIGNATURES = {"scrabble": 1, "chess": 1}

_wants_portable = os.environ.get("RACKMILL_PORTABLE", "") not in ("", "0")
BUILD = "avx2" if has_avx2() and not _wants_portable else "portable"
