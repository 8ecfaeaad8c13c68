"""Parses a recipe into the options of its jobs, and refuses the keys that would have no effect."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine.errors import InputError, explained
from engine.files import FilePath
from engine.options import Options, checked, declared
from rackmill.api.nets import stored_net
from rackmill.game import Game
from rackmill.options import ImportOptions, RecipeOptions, TrainOptions
from rackmill.problems import game_of_problem, problem_named, problem_with_preset
from rackmill.recipes.files import Settings
from rackmill.recipes.sections import (
    GenSection,
    MatchSection,
    SelfPlaySection,
    SimSection,
    TopSection,
    check_keys,
    options_of,
    read_values,
    sections_of,
)
from rackmill.registry import for_game
from schemas.dataset import Dataset
from trainer.options import Tuning
from trainer.problem import Problem

FIRST_NET = "base"
# The keys of [train] that are about its machines, which fine-tunes share.
_MACHINE_KEYS = ("gpus", "workers", *(each.name for each in declared(Tuning)))


@dataclass(frozen=True, kw_only=True)
class Recipe:
    game: Game
    problem: Problem
    written: dict[str, Any]  # for the folder's results
    top: TopSection
    imported: ImportOptions | None
    gen: GenSection | None
    label: Options | None
    train: TrainOptions
    match: MatchSection | None
    grade: Options | None
    sim: SimSection | None
    selfplay: SelfPlaySection | None
    fine_tune: TrainOptions


def read_recipe(
    name: FilePath, changes: Mapping[str, Any], flags: Mapping[str, Any], out: str | None = None
) -> Recipe:
    """`flags` are the game's own options of `run`, and `out` is a folder that it may resume."""
    settings = Settings(name, changes)
    with explained(str(name)):
        problem = _problem_of(settings)
        game = game_of_problem(problem.name)
        check_keys(settings, sections := sections_of(game), game)
        _drop_overridden(settings, game)
        _check_needs(settings, game)
        for_game(game, RecipeOptions(name, ""), flags)

        top = read_values(settings, "", sections[""])
        dataset = options_of("", sections[""], top).dataset
        games = Dataset.of_game(game.name, dataset) if dataset else None
        games = games or (Dataset.find(f"{out}/{FIRST_NET}/games") if out else None)
        written = game.recipes.shared_options.among(top).given()
        shared = game.recipes.shared_values(written, flags, games, bool(dataset))

        def parsed(section: str, **more: Any) -> Any:
            if section not in settings:
                return None
            return options_of(
                section, sections[section], more | read_values(settings, section, sections[section])
            )

        train = parsed("train") or TrainOptions("", "")
        tuning = {key: getattr(train, key) for key in _MACHINE_KEYS}
        tuning |= {} if settings.keys_in("fine_tune") else {"passes": 1}
        if "net" in settings:  # it has already played in the recipe's lexicon
            tuning["any_lexicon"] = True
        return Recipe(
            game=game,
            problem=problem,
            written=json.loads(json.dumps(settings.as_table() | shared, default=str)),
            top=TopSection.among(top),
            imported=parsed("import", **shared),
            gen=parsed("gen", **shared),
            label=parsed("label"),
            train=train,
            match=parsed("match", **shared),
            grade=parsed("grade"),
            sim=parsed("sim"),
            selfplay=parsed("selfplay", **shared),
            fine_tune=parsed("fine_tune", init="", **tuning)
            or TrainOptions("", "", init="", **tuning),
        )


def _problem_of(settings: Settings) -> Problem:
    def text(key: str) -> str | None:
        value = settings.value(key) if key == "train.preset" else settings.path(key)
        return str(checked(key, value, FilePath))

    preset = text("train.preset") if "train.preset" in settings else None
    start = "net" if "net" in settings else "train.init" if not preset else ""
    if start not in settings:
        return problem_with_preset(None, preset)
    if not (problem := problem_named(stored_net(text(start) or "").problem)).presets:
        raise InputError("a recipe cannot train a model of your own; call rackmill.train")
    return problem


def _drop_overridden(settings: Settings, game: Game) -> None:
    uses_games = any(name in settings for name in ("label", "grade", "sim", "selfplay"))
    training = [
        key for key in settings.keys_in("train") if key.partition(".")[2] not in _MACHINE_KEYS
    ]
    settings.override(["gen", "import"], by="dataset")
    settings.override(["gen"], by="import")
    settings.override([*training, "gen.head_start"], by="net")
    if not uses_games:
        settings.override(["gen", "import"], by="net")
    for key, overridden in game.recipes.overrides.items():
        settings.override(overridden, by=key)


def _check_needs(settings: Settings, game: Game) -> None:
    games, later_nets = ["[gen]", "[import]", "dataset"], ["[sim]", "[selfplay]"]
    needs = {
        "": [["[train]", "net"], [*games, "net"]],
        **{key: [games] for key in ("label", "grade", "selfplay.share")},
        "sim": [games, ["[match]"]],
        "selfplay": [["[match]"]],
        "fine_tune": [later_nets],
        "gate": [later_nets],
        "match": [] if game.recipes.baseline else [["match.opponents"]],
    }
    for key, lists in needs.items():
        for any_of in lists if not key or key in settings else ():
            if not any(each.strip("[]") in settings for each in any_of):
                raise InputError(f"{key or 'it'} needs {' or '.join(any_of)}")
    if "import" in settings and "import.files" not in settings:
        raise InputError("name the games to import, with --set import.files=FILE")
