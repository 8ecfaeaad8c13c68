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
    "engine.errors": ["RackmillError", "TimeLimitError"],
    "rackmill.api.estimates": ["plan_gen"],
    "rackmill.api.exporting": ["ExportedModel", "export"],
    "rackmill.api.generation": ["generate"],
    "rackmill.api.importing": ["Imported", "Skipped", "import_games"],
    "rackmill.api.matches": ["MatchResult", "match"],
    "rackmill.api.summary": ["DatasetInfo", "JobProgress", "info"],
    "rackmill.api.training": ["DatasetUse", "TrainingResult", "train"],
    "rackmill.api.verification": ["Verification", "verify"],
    "rackmill.pilots": ["Estimate"],
    "rackmill.recipes.pipeline": ["RunResult", "TrainedNet", "run"],
    "rackmill.reports.reporting": ["report"],
    "rackmill.scrabble.analysis": ["Analysis", "AnalyzedMove", "Analyzer"],
    "rackmill.scrabble.estimates": ["plan_sim"],
    "rackmill.scrabble.exporting": ["export_games", "export_sims"],
    "rackmill.scrabble.grading": ["Grade", "grade"],
    "rackmill.scrabble.labelling": ["Labels", "label"],
    "rackmill.scrabble.lexicons": ["build_lexicon", "fetch_lexicon", "fit_leaves", "list_words"],
    "rackmill.scrabble.simulation": ["SimLabels", "sim"],
    "rackmill.scrabble.stream": ["Batch", "Stream"],
    "rackmill.scrabble.win_tables": ["win_table"],
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if TYPE_CHECKING:
    from engine.errors import RackmillError as RackmillError, TimeLimitError as TimeLimitError
    from rackmill.api.estimates import plan_gen as plan_gen
    from rackmill.api.exporting import ExportedModel as ExportedModel, export as export
    from rackmill.api.generation import generate as generate
    from rackmill.api.importing import (
        Imported as Imported,
        Skipped as Skipped,
        import_games as import_games,
    )
    from rackmill.api.matches import MatchResult as MatchResult, match as match
    from rackmill.api.summary import (
        DatasetInfo as DatasetInfo,
        JobProgress as JobProgress,
        info as info,
    )
    from rackmill.api.training import (
        DatasetUse as DatasetUse,
        TrainingResult as TrainingResult,
        train as train,
    )
    from rackmill.api.verification import Verification as Verification, verify as verify
    from rackmill.pilots import Estimate as Estimate
    from rackmill.recipes.pipeline import (
        RunResult as RunResult,
        TrainedNet as TrainedNet,
        run as run,
    )
    from rackmill.reports.reporting import report as report
    from rackmill.scrabble.analysis import (
        Analysis as Analysis,
        AnalyzedMove as AnalyzedMove,
        Analyzer as Analyzer,
    )
    from rackmill.scrabble.estimates import plan_sim as plan_sim
    from rackmill.scrabble.exporting import export_games as export_games, export_sims as export_sims
    from rackmill.scrabble.grading import Grade as Grade, grade as grade
    from rackmill.scrabble.labelling import Labels as Labels, label as label
    from rackmill.scrabble.lexicons import (
        build_lexicon as build_lexicon,
        fetch_lexicon as fetch_lexicon,
        fit_leaves as fit_leaves,
        list_words as list_words,
    )
    from rackmill.scrabble.simulation import SimLabels as SimLabels, sim as sim
    from rackmill.scrabble.stream import Batch as Batch, Stream as Stream
    from rackmill.scrabble.win_tables import win_table as win_table
else:
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rackmill' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
