"""The list of games. Jobs that serve every game reach one only through here."""

from collections.abc import Iterable

from engine.errors import InputError
from labelers.side_tables import SideTable
from rackmill.chess.game import Chess
from rackmill.game import Game
from rackmill.scrabble.game import Scrabble
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from trainer.problem import Problem
from trainer.scrabble.own.problem import OwnProblem

DEFAULT_GAME: Game = Scrabble()
GAMES: dict[str, Game] = {game.name: game for game in (DEFAULT_GAME, Chess())}
LABEL_SETS = [game.label_set for game in GAMES.values() if game.label_set]
PROBLEMS = {problem.name: problem for game in GAMES.values() for problem in game.problems}
NET_SUFFIXES = tuple({s: None for problem in PROBLEMS.values() for s in problem.model_suffixes})


def game_of(folder: ShardFolder | None) -> Game:
    return GAMES[folder.manifest.game] if folder else DEFAULT_GAME


def side_tables_of(dataset: Dataset) -> list[SideTable]:
    """Leaves out a table whose name a user has given to sim labels."""
    game = game_of(dataset)
    taken = game.label_set.locations_in(dataset) if game.label_set else ()
    return [table for table in game.side_tables if table.name not in taken]


def game_of_net(place: str) -> Game:
    return next((game for game in GAMES.values() if game.has_net(place)), DEFAULT_GAME)


def game_of_players(players: Iterable[object], existing: ShardFolder | None = None) -> Game:
    specs = [spec for spec in players if isinstance(spec, str)]
    found = {name: spec for name, game in GAMES.items() for spec in specs if game.has_player(spec)}
    if existing:
        found.setdefault(existing.manifest.game, existing.location)
    if len(found) > 1:
        listed = " and ".join(f"{which} is for {name}" for name, which in found.items())
        raise InputError(f"{listed}; choose players of one game")
    return GAMES[next(iter(found))] if found else DEFAULT_GAME


def problem_named(name: str, model: object = None) -> Problem:
    """`model` is the user's own torch module, which a run of one needs again."""
    if model is not None:
        if name != OwnProblem.name:
            raise InputError(f"this is a {name} net, and not one of your own; leave out model")
        return OwnProblem(model)
    if name not in PROBLEMS:
        raise InputError(f"this is the run of a {name} net; upgrade Rackmill")
    return PROBLEMS[name]


def game_of_problem(name: str) -> Game:
    return next(game for game in GAMES.values() if problem_named(name) in game.problems)


def problem_with_preset(game: Game | None, preset: str | None, model: object = None) -> Problem:
    """Without a game, the preset says which it is."""
    problems = list(game.problems if game else PROBLEMS.values())
    if model is not None:
        if game and PROBLEMS[OwnProblem.name] not in problems:
            raise InputError(f"a model of your own cannot learn {game.name}; choose a preset")
        return OwnProblem(model)
    if preset is None:
        return problems[0]
    by_preset = {name: problem for problem in problems for name in problem.presets}
    if preset not in by_preset:
        raise InputError(f"--preset must be one of {', '.join(by_preset)}, not {preset!r}")
    return by_preset[preset]
