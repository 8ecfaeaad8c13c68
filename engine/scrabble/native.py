"""Loads Scrabble's C++ core."""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.native import BUILD

__all__ = ["core"]

if TYPE_CHECKING:
    from engine.scrabble import _core_portable as core
else:
    core = import_module(f"engine.scrabble._core_{BUILD}")
