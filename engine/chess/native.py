"""Loads chess's C++ core."""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.native import BUILD

__all__ = ["core"]

if TYPE_CHECKING:
    from engine.chess import _chess_portable as core
else:
    core = import_module(f"engine.chess._chess_{BUILD}")
