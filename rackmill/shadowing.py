"""Guards against a user's own `engine.py` or `trainer/` shadowing our packages."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

_PACKAGES = ("cluster", "engine", "labelers", "schemas", "trainer", "workers")
_OUR_FOLDER = Path(__file__).resolve().parents[1]


def guard_packages() -> None:
    """Raises ImportError if one of our packages is shadowed.

    Under the `rackmill` command, it first drops the offending folders from the import path.
    """
    if _is_our_command():
        sys.path[:] = filter(_is_harmless, sys.path)
        if inherited := os.environ.get("PYTHONPATH"):
            os.environ["PYTHONPATH"] = os.pathsep.join(
                filter(_is_harmless, inherited.split(os.pathsep))
            )
    for name in _PACKAGES:
        spec = find_spec(name)
        if spec and _is_foreign(spec.origin):
            raise ImportError(f"{spec.origin} hides Rackmill's '{name}' package; rename or move it")


def _is_our_command() -> bool:
    # While `python -m NAME` imports its package, argv[0] is "-m".
    started_as = sys.orig_argv[-len(sys.argv)] if sys.argv[:1] == ["-m"] else "".join(sys.argv[:1])
    return Path(started_as).name == "rackmill"


def _is_foreign(origin: str | None) -> bool:
    return origin is not None and Path(origin).resolve().parents[1] != _OUR_FOLDER


def _is_harmless(folder: str) -> bool:
    specs = (PathFinder.find_spec(name, [folder]) for name in _PACKAGES)
    return not any(spec and _is_foreign(spec.origin) for spec in specs)
