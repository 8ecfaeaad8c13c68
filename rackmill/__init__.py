"""Self-play data generation and labelling for Scrabble value nets.

The names in `__all__` are the public API. Every submodule, and every other package that comes with
Rackmill, is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rackmill.shadowing import guard_packages

guard_packages()

# Imported on first use, so that `rackmill --help` need not load numpy, pyarrow or torch.
_NAMES_BY_MODULE = {
    "analysis": ["Analysis", "AnalyzedMove", "Analyzer"],
    "errors": ["RackmillError"],
    "exporting": ["ExportedModel", "export"],
    "generation": ["generate"],
    "labelling": ["Labels", "label"],
    "matches": ["MatchResult", "match"],
    "stream": ["Batch", "Stream"],
    "summary": ["DatasetInfo", "info"],
    "training": ["DatasetUse", "TrainingResult", "train"],
    "verification": ["Verification", "verify"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from rackmill.analysis import Analysis as Analysis
    from rackmill.analysis import AnalyzedMove as AnalyzedMove
    from rackmill.analysis import Analyzer as Analyzer
    from rackmill.errors import RackmillError as RackmillError
    from rackmill.exporting import ExportedModel as ExportedModel
    from rackmill.exporting import export as export
    from rackmill.generation import generate as generate
    from rackmill.labelling import Labels as Labels
    from rackmill.labelling import label as label
    from rackmill.matches import MatchResult as MatchResult
    from rackmill.matches import match as match
    from rackmill.stream import Batch as Batch
    from rackmill.stream import Stream as Stream
    from rackmill.summary import DatasetInfo as DatasetInfo
    from rackmill.summary import info as info
    from rackmill.training import DatasetUse as DatasetUse
    from rackmill.training import TrainingResult as TrainingResult
    from rackmill.training import train as train
    from rackmill.verification import Verification as Verification
    from rackmill.verification import verify as verify
else:
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rackmill' has no attribute '{name}'")
    return getattr(import_module(f"rackmill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
