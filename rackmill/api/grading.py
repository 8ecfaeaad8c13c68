"""`rackmill grade`."""

from pathlib import Path
from typing import Any

from engine.errors import InputError
from rackmill.options import GradeOptions
from rackmill.registry import game_of
from rackmill.signatures import takes
from schemas.dataset import Dataset


@takes(GradeOptions)
def grade(options: GradeOptions) -> dict[str, Any]:
    """Compare a player's moves with a sim's, by phase, or in chess with people's, by rating.

    Each value is a `Grade` or a `ChessGrade`, and the last is for "all".
    """
    if Path(options.labels).is_file():
        raise InputError(f"{options.labels} is a file; make a dataset of it with rackmill import")
    return game_of(Dataset.find(options.labels)).grade(options)
