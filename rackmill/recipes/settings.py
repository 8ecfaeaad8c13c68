"""What follows from a recipe, for running it and for pricing it alike."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from engine.errors import explained
from engine.files import FilePath
from rackmill.options import LexiconOptions
from rackmill.recipes.checks import check_recipe
from rackmill.recipes.files import read_recipe
from rackmill.registry import DEFAULT_GAME, game_of_problem
from schemas.dataset import Dataset
from trainer.problem import Problem

FIRST_NET = "base"


def checked_settings(
    recipe: FilePath, changes: Mapping[str, Any], named: LexiconOptions
) -> dict[str, Any]:
    settings = read_recipe(recipe, changes)
    if "dataset" in settings:
        dataset = Dataset(settings["dataset"])
        settings = {k: v for k, v in settings.items() if k not in ("gen", "import", "lexicon")}
        settings |= {"lexicon": dataset.location} if dataset.manifest.assets else {}
    elif "import" in settings:
        settings.pop("gen", None)
    if named.lexicon is not None or "dataset" in settings:
        settings = {key: value for key, value in settings.items() if key not in ("leaves", "tiles")}
    settings |= {key: str(value) for key, value in LexiconOptions.among(named).given().items()}
    with explained(str(recipe)):
        check_recipe(settings)
    return settings


def head_start(gen: Mapping[str, Any], problem: Problem) -> int:
    # Overlap gains nothing where training needs the same cores as the games do.
    parts = 1 if problem.has_costly_rows else 20
    return int(gen.get("head_start", max(gen["games"] // parts, 1)))


def fine_tuning(settings: Mapping[str, Any]) -> dict[str, Any]:
    machines = ("gpus", "workers", "accumulate", "compile", "checkpoint_seconds")
    inherited = {key: value for key, value in settings["train"].items() if key in machines}
    if "net" in settings:  # it has already played in the recipe's lexicon
        inherited["any_lexicon"] = True
    return inherited | dict(settings.get("fine_tune") or {"passes": 1})


def needs_games(settings: Mapping[str, Any]) -> bool:
    """A recipe that starts from a net makes its games only if a later stage uses them."""
    uses_games = "net" not in settings or bool(settings.keys() & {"label", "sim", "selfplay"})
    return bool(settings.keys() & {"gen", "import"}) and (uses_games or "grade" in settings)


def meets_hasty(problem: Problem) -> bool:
    return game_of_problem(problem.name) is DEFAULT_GAME


def match_options(settings: Mapping[str, Any], against_parent: bool = False) -> dict[str, Any]:
    options = {k: v for k, v in settings["match"].items() if k not in ("top", "opponents")}
    own = settings.get("selfplay", {}) if against_parent else {}
    return options | {key: own[key] for key in ("pairs", "sprt") if key in own}


def opponent_folders(settings: Mapping[str, Any]) -> dict[str, str]:
    """Names the folder of each net's match against each further opponent."""

    def folder(spec: str) -> str:
        words = "-".join(re.findall("[a-z0-9]+", spec.lower()))[-40:]
        return f"against-{words}-{hashlib.sha256(spec.encode()).hexdigest()[:6]}"

    return {
        spec: folder(spec) for spec in settings["match"].get("opponents", ()) if spec != "hasty"
    }


def playing_format(
    settings: Mapping[str, Any], problem: Problem, gpus: int, begun: str | None = None
) -> str:
    """The usual build of ONNX Runtime cannot use a GPU, and torch can.

    `begun` is the format that a folder already has results in.
    """
    usual = ".pt2" if gpus and ".pt2" in problem.model_suffixes else problem.model_suffixes[0]
    return str(settings.get("play_with", begun or usual.removeprefix(".")))


def self_player(model: str, top: int | None, nodes: int | None = None) -> str:
    if nodes:
        return f"best:{model},nodes={nodes}"
    return f"net:{model}" + (f",top={top}" if top else "")
