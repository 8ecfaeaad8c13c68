"""Parses a recipe into the options of its jobs, and refuses the keys that would have no effect."""

import difflib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine.errors import InputError, explained
from engine.files import FilePath
from engine.options import checked, declared
from rackmill.api.nets import stored_net
from rackmill.game import Game
from rackmill.options import RecipeOptions
from rackmill.problems import game_of_problem, problem_named, problem_with_preset
from rackmill.recipes import sections
from rackmill.recipes.files import Settings
from rackmill.registry import for_game
from schemas.dataset import Dataset
from trainer.options import Tuning
from trainer.problem import Problem

FIRST_NET = "base"
# The keys of [train] that are about its machines, which fine-tunes share.
_MACHINE_KEYS = ("gpus", "workers", *(each.name for each in declared(Tuning)))
_PLAYING, _OTHERS = ("import", "gen", "selfplay", "match"), ("label", "grade", "sim")
_GAMES, _LATER_NETS = ("[gen]", "[import]", "dataset"), ("[sim]", "[selfplay]")
# Each entry is a key, and the keys of which it needs at least one. "" is the recipe itself.
_NEEDS = [
    ("", ("[train]", "net")),
    ("", (*_GAMES, "net")),
    *((key, _GAMES) for key in ("[label]", "[grade]", "[sim]", "selfplay.share")),
    *((key, ("[match]",)) for key in _LATER_NETS),
    *((key, _LATER_NETS) for key in ("[fine_tune]", "gate")),
    ("train.any_lexicon", ("train.init", "train.teacher")),
]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    game: Game
    problem: Problem
    written: dict[str, Any]  # for the folder's results
    top: sections.TopSection
    imported: sections.ImportSection | None
    gen: sections.GenSection | None
    label: sections.Section | None
    train: sections.TrainSection
    match: sections.MatchSection | None
    grade: sections.Section | None
    sim: sections.SimSection | None
    selfplay: sections.SelfPlaySection | None
    fine_tune: sections.FineTuneSection


def read_recipe(
    name: FilePath, changes: Mapping[str, Any], flags: Mapping[str, Any], out: str | None = None
) -> Recipe:
    """Parses and checks a recipe. `flags` are the game's options of `run`; `out` is resumed."""
    settings = Settings(name, changes)
    with explained(str(name)):
        problem = _problem_of(settings)
        kinds = sections.sections_of(game := game_of_problem(problem.name))
        _check_keys(settings, {name: list(kind.keys()) for name, kind in kinds.items()}, game)
        _drop_overridden(settings, game)
        _check_needs(settings, game)
        for_game(game, RecipeOptions(name, ""), flags)
        if twice := [key for key in flags if str(changes.get(key, flags[key])) != str(flags[key])]:
            raise InputError(f"--{twice[0]} and --set {twice[0]} differ; give one")

        top, train = kinds[""].read(settings), kinds["train"].read(settings)
        shared = _shared_values(game, top, flags, out)
        read = {
            "": top,
            "train": train,
            "fine_tune": _fine_tuning(kinds["fine_tune"], settings, train),
        }
        read |= {
            name: kinds[name].read(settings, **shared) for name in _PLAYING if name in settings
        }
        read |= {name: kinds[name].read(settings) for name in _OTHERS if name in settings}
    return Recipe(
        game=game,
        problem=problem,
        written=_as_json(settings, read, shared),
        top=top,
        imported=read.get("import"),
        gen=read.get("gen"),
        label=read.get("label"),
        train=train,
        match=read.get("match"),
        grade=read.get("grade"),
        sim=read.get("sim"),
        selfplay=read.get("selfplay"),
        fine_tune=read["fine_tune"],
    )


def _shared_values(
    game: Game, top: sections.TopSection, flags: Mapping[str, Any], out: str | None
) -> dict[str, Any]:
    begun = Dataset.find(f"{out}/{FIRST_NET}/games") if out else None
    games = Dataset.of_game(game.name, top.dataset) if top.dataset else begun
    written = game.recipes.shared_options.among(top).given()
    return game.recipes.shared_values(written, flags, games, bool(top.dataset))


def _fine_tuning(
    kind: type[sections.FineTuneSection], settings: Settings, train: sections.TrainSection
) -> sections.FineTuneSection:
    usual = {key: getattr(train, key) for key in _MACHINE_KEYS}
    if not settings.keys_in("fine_tune"):
        usual["passes"] = 1
    # A `net` that the recipe names has already played in its lexicon, so skip that check.
    return kind.read(settings, any_lexicon="net" in settings, **usual)


def _as_json(settings: Settings, read: Mapping[str, Any], shared: Mapping[str, Any]) -> Any:
    """Gives the keys that were written, with their parsed values."""

    def table(section: str) -> dict[str, Any]:
        names = (key.rpartition(".")[2] for key in settings.keys_in(section))
        return {
            n: table(n) if not section and n in read else getattr(read[section], n) for n in names
        }

    return json.loads(json.dumps({**table(""), **shared}, default=str))


def _problem_of(settings: Settings) -> Problem:
    if "train.preset" in settings and "net" not in settings:
        return problem_with_preset(None, checked("preset", settings.value("train.preset"), str))
    if (start := "net" if "net" in settings else "train.init") not in settings:
        return problem_with_preset(None, None)
    problem = problem_named(stored_net(checked(start, settings.path(start), FilePath)).problem)
    if not problem.presets:
        raise InputError("a recipe cannot train a model of your own; call rackmill.train")
    return problem


def _check_keys(settings: Settings, known: Mapping[str, list[str]], game: Game) -> None:
    """Raises on an unknown key, with a suggestion. `known` lists each section's valid keys."""
    for key in settings:
        section, _, name = key.rpartition(".")
        if key in known and not isinstance(settings.value(key), Mapping):
            raise InputError(f"{key} is a section, written [{key}]")
        choices = known.get(section, []) if section else [*known[""], *filter(None, known)]
        if name in choices or (section and section not in known):
            continue
        homes = [
            f"in [{home}]" if home else "above the first section"
            for home in known
            if name in known[home]
        ]
        close = difflib.get_close_matches(name, choices, n=1, cutoff=0.9 if homes else 0.7)
        advice = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"
        advice = f"it belongs {' or '.join(homes)}" if homes and not close else advice
        raise InputError(f"its net is for {game.title}, which has no key '{key}'; {advice}")


def _drop_overridden(settings: Settings, game: Game) -> None:
    training = set(settings.keys_in("train")) - {f"train.{key}" for key in _MACHINE_KEYS}
    settings.override(["gen", "import"], by="dataset")
    settings.override(["gen"], by="import")
    settings.override([*sorted(training), "gen.head_start"], by="net")
    if not any(name in settings for name in ("label", "grade", "sim", "selfplay")):
        settings.override(["gen", "import"], by="net")
    for key, overridden in game.recipes.overrides.items():
        settings.override(overridden, by=key)


def _check_needs(settings: Settings, game: Game) -> None:
    def has(key: str) -> bool:
        return not key or key.strip("[]") in settings

    for key, others in _NEEDS:
        if has(key) and not any(map(has, others)):
            raise InputError(f"{key or 'it'} needs {' or '.join(others)}")
    has_pool = has("match.opponents") and settings.value("match.opponents")
    if has("match") and not (game.recipes.baseline or has_pool):
        raise InputError("[match] needs opponents")
    if has("gate") and settings.value("gate") == "pool" and not has_pool:
        raise InputError('gate = "pool" needs the pool, as a list of opponents in [match]')
    if has("import") and not has("import.files"):
        raise InputError("name the games to import, with --set import.files=FILE")
