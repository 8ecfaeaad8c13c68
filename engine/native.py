"""Loads the fastest build of a core that this CPU can run. All give the same results."""

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from engine._cpu import has_avx2
from engine.errors import RackmillError

_wants_portable = os.environ.get("RACKMILL_PORTABLE", "") not in ("", "0")
BUILD = "avx2" if has_avx2() and not _wants_portable else "portable"


def load_core(name: str) -> ModuleType:
    if find_spec(module := f"{name}_{BUILD}") is None:
        raise RackmillError(f"this install has no {BUILD} build; run make dev, or pip install .")
    return import_module(module)
