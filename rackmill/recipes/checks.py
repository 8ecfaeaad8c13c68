"""Runs each stage's own checks on a recipe's values, so that no late stage fails on one."""

from typing import Any

from cluster.placement import Placement
from cluster.training import Ranks
from engine.errors import InputError, check_range, explained
from engine.scrabble.sim import SimSettings
from labelers.scrabble.sim_plan import Filters
from labelers.side_tables import TURN_CHOICES
from rackmill.arguments import from_fields
from schemas.layout import MAX_GAMES
from trainer.planning import Options
from trainer.settings import Tuning, check_positive, check_seed
from workers.scrabble.matchup import Recipe
from workers.scrabble.players import PlayerSpec


def check_recipe(settings: dict[str, Any]) -> None:
    check_seed(settings.get("seed", 0))
    if settings.get("play_with", "onnx") not in ("onnx", "pt2"):
        raise InputError("play_with must be onnx or pt2")
    if f"targets-{settings.get('label', {}).get('turns', 'one')}" not in TURN_CHOICES:
        raise InputError("label.turns must be one or all")
    if not 0 < settings.get("selfplay", {}).get("share", 0.5) <= 1:
        raise InputError("selfplay.share must be above 0, and at most 1")
    for name in settings.keys() & {"gen", "match", "selfplay"}:
        with explained(f"[{name}]"):
            from_fields(Recipe, settings[name]).settings(seed=0)
            check_range("pairs", settings[name].get("pairs", 1), 1, MAX_GAMES // 2)
            check_range("games", settings[name].get("games", 1), 1, MAX_GAMES)
            PlayerSpec.parse(f"softmax:top={settings[name].get('top', 1)}")
    for section in filter(None, map(settings.get, ("train", "fine_tune", "sim"))):
        for kind in (Options, Tuning, SimSettings, Filters):
            from_fields(kind, section)
        check_positive(**{key: section.get(key) for key in ("learning_rate", "minutes")})
        Ranks(section.get("gpus"), Placement(section.get("workers")))
