"""`rackmill grade`."""

from pathlib import Path
from typing import Any

from engine.errors import InputError
from rackmill.options import GradeOptions
from rackmill.registry import for_game, game_of, takes_games_options
from schemas.dataset import Dataset


@takes_games_options(GradeOptions)
def grade(options: GradeOptions, **added: Any) -> dict[str, Any]:
    """Compare a player's moves with a sim's, by phase, or in chess with people's, by rating.

    Each value is a `Grade` or a `ChessGrade`, and the last is for "all".
    """
    if Path(options.labels).is_file():
        raise InputError(f"{options.labels} is a file; make a dataset of it with rackmill import")
    game = game_of(Dataset.find(options.labels))
    return game.analyst.grade(for_game(game, options, added))
