"""The list of games. Jobs that serve every game reach one only through here."""

from engine.errors import InputError
from labelers.side_tables import SideTable
from rackmill.game import Game
from rackmill.scrabble.game import Scrabble
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from trainer.problem import Problem
from trainer.scrabble.own.problem import OwnProblem

DEFAULT_GAME: Game = Scrabble()
GAMES: dict[str, Game] = {game.name: game for game in [DEFAULT_GAME]}
PROBLEMS = {problem.name: problem for game in GAMES.values() for problem in game.problems}


def game_of(folder: ShardFolder | None) -> Game:
    return GAMES[folder.manifest.game] if folder else DEFAULT_GAME


def side_tables_of(dataset: Dataset) -> list[SideTable]:
    """Leaves out a table whose name a user has given to sim labels."""
    game = game_of(dataset)
    taken = game.label_set.locations_in(dataset)
    return [table for table in game.side_tables if table.name not in taken]


def game_of_net(place: str) -> Game:
    return DEFAULT_GAME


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


def problem_with_preset(game: Game, preset: str | None, model: object = None) -> Problem:
    if model is not None:
        if PROBLEMS[OwnProblem.name] not in game.problems:
            raise InputError(f"a model of your own cannot learn {game.name}; choose a preset")
        return OwnProblem(model)
    if preset is None:
        return game.problems[0]
    by_preset = {name: problem for problem in game.problems for name in problem.presets}
    if preset not in by_preset:
        raise InputError(f"--preset must be one of {', '.join(by_preset)}, not {preset!r}")
    return by_preset[preset]
