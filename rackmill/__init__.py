"""Self-play data generation, labelling and training for Scrabble and chess nets.

The names in `__all__` are the public API. Every submodule, and every other package that comes with
Rackmill, is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rackmill.shadowing import guard_packages

guard_packages()

# The names are imported on first use, so that `rackmill --help` loads no numpy, pyarrow or torch.
if TYPE_CHECKING:
    from engine.errors import RackmillError as RackmillError, TimeLimitError as TimeLimitError
    from rackmill.public import *  # noqa: F403
    from rackmill.scrabble.stream import Batch as Batch, Candidates as Candidates, Stream as Stream

_OTHER_HOMES = dict.fromkeys(("Batch", "Candidates", "Stream"), "rackmill.scrabble.stream")
_OTHER_HOMES |= dict.fromkeys(("RackmillError", "TimeLimitError"), "engine.errors")


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    home = _OTHER_HOMES.get(name, "rackmill.public")
    if name.startswith("_") or not hasattr(import_module(home), name):
        raise AttributeError(f"module 'rackmill' has no attribute '{name}'")
    return getattr(import_module(home), name)


def __dir__() -> list[str]:
    names = [*vars(import_module("rackmill.public")), *_OTHER_HOMES]
    return sorted(name for name in names if not name.startswith("_"))
