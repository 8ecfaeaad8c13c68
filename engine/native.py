"""Loads the fastest build of the core that this CPU can run. All builds give the same results."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from engine._cpu import has_avx2

__all__ = ["BUILD", "SIGNATURE", "core"]

# A version of behaviour: raise it when, and only when, a seed would give other games.
SIGNATURE = 1

_wants_portable = os.environ.get("RACKMILL_PORTABLE", "") not in ("", "0")
BUILD = "avx2" if has_avx2() and not _wants_portable else "portable"

if TYPE_CHECKING:
    from engine.scrabble import _core_portable as core
else:
    core = import_module(f"engine.scrabble._core_{BUILD}")
