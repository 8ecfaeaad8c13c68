"""Runs each stage's own checks on a recipe's values, so that no late stage fails on one."""

import warnings
from typing import Any

from engine.errors import InputError, check_range, explained
from engine.options import MAX_SEED, Options, from_fields
from engine.scrabble.players import BestPlayer, NetPlayer
from engine.scrabble.sim import SimSettings
from rackmill.api.nets import net_info, stored_net
from rackmill.options import (
    GenOptions,
    GradeOptions,
    ImportOptions,
    LexiconOptions,
    MatchOptions,
    TrainOptions,
)
from rackmill.recipes.keys import GAME_SOURCES
from rackmill.registry import game_of_problem, problem_named, problem_with_preset
from rackmill.scrabble.options import LabelOptions, SimOptions
from trainer.checkpoints import has_checkpoint
from trainer.options import RunOptions
from trainer.planning import check_weights
from trainer.problem import Problem, distiller_of
from workers.scrabble.matchup import Matchup

# The options classes that check each section's keys.
_JOBS: dict[str, list[type[Options]]] = {
    "gen": [GenOptions],
    "import": [ImportOptions],
    "grade": [GradeOptions],
    "label": [LabelOptions],
    "train": [TrainOptions],
    "match": [MatchOptions],
    "sim": [SimOptions, TrainOptions],
    "selfplay": [GenOptions, MatchOptions],
    "fine_tune": [TrainOptions],
}
_OTHER_GAMES_SECTIONS = {"scrabble": {"grade"}, "chess": {"gen", "label", "sim", "selfplay"}}
# Stand-ins for the arguments that the pipeline supplies.
_SUPPLIED = dict.fromkeys(
    ("out", "dataset", "datasets", "source", "files", "labels", "player", "opponent"), ""
) | {"pairs": 1}


def check_recipe(settings: dict[str, Any]) -> None:
    check_range("seed", settings.get("seed", 0), 0, MAX_SEED)
    if settings.get("gate", "both") not in ("both", "parent"):
        raise InputError("gate must be both or parent")
    if not 0 < settings.get("selfplay", {}).get("share", 0.5) <= 1:
        raise InputError("selfplay.share must be above 0, and at most 1")
    problem = problem_of(settings)
    game = game_of_problem(problem.name)
    for name in settings.keys() & _OTHER_GAMES_SECTIONS[game.name]:
        raise InputError(f"a recipe for {game.name} can have no [{name}]")
    if "import" in settings and not settings["import"].get("files"):
        raise InputError("name the games to import, with --set import.files=FILE")
    for name, jobs in _JOBS.items():
        if name in settings:
            with explained(f"[{name}]"):
                _check_section(settings[name], jobs)
    for name in ("train", "fine_tune"):
        with explained(f"[{name}]"):
            _check_training(settings, name, problem)
    for opponent in settings["match"].get("opponents", ()):
        with explained("[match] opponents"):
            game.set_up_match(MatchOptions(opponent, opponent, **_lexicon_of(settings)), None)
    if settings.keys() & {"sim", "label"} and not settings.keys() & GAME_SOURCES:
        raise InputError("[sim] and [label] need games: [gen], [import] or dataset")
    kinds = [suffix.removeprefix(".") for suffix in problem.model_suffixes]
    if settings.get("play_with", kinds[0]) not in kinds:
        raise InputError(f"play_with must be {' or '.join(kinds)}")
    if "sim" in settings:
        distiller_of(problem)
    if nodes := settings.get("selfplay", {}).get("nodes"):
        with explained("[selfplay] nodes"):
            BestPlayer(model=f"net.{kinds[0]}", nodes=nodes)
            if unused := settings["selfplay"].keys() & {"top", "endgame_plies"}:
                warnings.warn(f"best plays by nodes, and not by {min(unused)}", stacklevel=2)


def problem_of(settings: dict[str, Any]) -> Problem:
    """Returns the kind of net that a recipe trains."""
    training = settings["train"]
    if start := settings.get("net") or ("preset" not in training and training.get("init")):
        return problem_named(stored_net(start).problem)
    with explained("[train]"):
        return problem_with_preset(None, training.get("preset"))


def _check_training(settings: dict[str, Any], section: str, problem: Problem) -> None:
    if not problem.presets:
        raise InputError("a recipe cannot train a model of your own; call rackmill.train")
    options = RunOptions.among(settings.get(section, {})).given()
    teacher, has_sims = settings.get(section, {}).get("teacher"), section == "fine_tune"
    check_weights(problem, {}, options, bool(teacher), has_sims and "sim" in settings)
    if teacher and not has_checkpoint(teacher):
        net_info(teacher)


def _lexicon_of(settings: dict[str, Any]) -> dict[str, Any]:
    return LexiconOptions.among(settings).given()


def _check_section(section: dict[str, Any], jobs: list[type[Options]]) -> None:
    for job in jobs:
        job.among(_SUPPLIED | section)
    # These classes enforce the game's own limits when they are constructed.
    for kind in (Matchup, SimSettings, NetPlayer):
        from_fields(kind, section)
