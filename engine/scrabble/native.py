"""Loads Scrabble's C++ core."""

from typing import TYPE_CHECKING

from engine.native import load_core

__all__ = ["core"]

if TYPE_CHECKING:
    from engine.scrabble import _core_portable as core
else:
    core = load_core("engine.scrabble._core")
