"""Self-play data generation and labelling for Scrabble value nets.

The names in `__all__` are the public API. Every submodule, and every other package that comes with
Rackmill, is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rackmill.shadowing import guard_packages

guard_packages()

# Imported on first use, so that `rackmill --help` need not load numpy and pyarrow.
_HOMES = {
    "Analysis": "analysis",
    "AnalyzedMove": "analysis",
    "Analyzer": "analysis",
    "DatasetInfo": "summary",
    "RackmillError": "errors",
    "Verification": "verification",
    "generate": "generation",
    "info": "summary",
    "label": "labelling",
    "verify": "verification",
}
__all__ = [
    "Analysis",
    "AnalyzedMove",
    "Analyzer",
    "DatasetInfo",
    "RackmillError",
    "Verification",
    "generate",
    "info",
    "label",
    "verify",
]

if TYPE_CHECKING:
    from rackmill.analysis import Analysis, AnalyzedMove, Analyzer
    from rackmill.errors import RackmillError
    from rackmill.generation import generate
    from rackmill.labelling import label
    from rackmill.summary import DatasetInfo, info
    from rackmill.verification import Verification, verify


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rackmill' has no attribute '{name}'")
    return getattr(import_module(f"rackmill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
