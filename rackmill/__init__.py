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
    "errors": ["RackmillError", "TimeLimitError"],
    "estimates": ["Estimate", "plan_gen", "plan_sim"],
    "exporting": ["ExportedModel", "export"],
    "exporting_data": ["export_games", "export_sims"],
    "generation": ["generate"],
    "grading": ["Grade", "grade"],
    "importing": ["Imported", "Skipped", "import_games"],
    "labelling": ["Labels", "label"],
    "lexicons": ["build_lexicon", "fetch_lexicon", "fit_leaves", "list_words"],
    "matches": ["MatchResult", "match"],
    "pipeline": ["RunResult", "TrainedNet", "run"],
    "reporting": ["report"],
    "simulation": ["SimLabels", "sim"],
    "stream": ["Batch", "Stream"],
    "summary": ["DatasetInfo", "JobProgress", "info"],
    "training": ["DatasetUse", "TrainingResult", "train"],
    "verification": ["Verification", "verify"],
    "win_tables": ["win_table"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from rackmill.analysis import Analysis as Analysis
    from rackmill.analysis import AnalyzedMove as AnalyzedMove
    from rackmill.analysis import Analyzer as Analyzer
    from rackmill.errors import RackmillError as RackmillError
    from rackmill.errors import TimeLimitError as TimeLimitError
    from rackmill.estimates import Estimate as Estimate
    from rackmill.estimates import plan_gen as plan_gen
    from rackmill.estimates import plan_sim as plan_sim
    from rackmill.exporting import ExportedModel as ExportedModel
    from rackmill.exporting import export as export
    from rackmill.exporting_data import export_games as export_games
    from rackmill.exporting_data import export_sims as export_sims
    from rackmill.generation import generate as generate
    from rackmill.grading import Grade as Grade
    from rackmill.grading import grade as grade
    from rackmill.importing import Imported as Imported
    from rackmill.importing import Skipped as Skipped
    from rackmill.importing import import_games as import_games
    from rackmill.labelling import Labels as Labels
    from rackmill.labelling import label as label
    from rackmill.lexicons import build_lexicon as build_lexicon
    from rackmill.lexicons import fetch_lexicon as fetch_lexicon
    from rackmill.lexicons import fit_leaves as fit_leaves
    from rackmill.lexicons import list_words as list_words
    from rackmill.matches import MatchResult as MatchResult
    from rackmill.matches import match as match
    from rackmill.pipeline import RunResult as RunResult
    from rackmill.pipeline import TrainedNet as TrainedNet
    from rackmill.pipeline import run as run
    from rackmill.reporting import report as report
    from rackmill.simulation import SimLabels as SimLabels
    from rackmill.simulation import sim as sim
    from rackmill.stream import Batch as Batch
    from rackmill.stream import Stream as Stream
    from rackmill.summary import DatasetInfo as DatasetInfo
    from rackmill.summary import JobProgress as JobProgress
    from rackmill.summary import info as info
    from rackmill.training import DatasetUse as DatasetUse
    from rackmill.training import TrainingResult as TrainingResult
    from rackmill.training import train as train
    from rackmill.verification import Verification as Verification
    from rackmill.verification import verify as verify
    from rackmill.win_tables import win_table as win_table
else:
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rackmill' has no attribute '{name}'")
    return getattr(import_module(f"rackmill.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
