"""The list of games. Jobs that serve every game reach one only through here."""

from engine.errors import InputError
from rackmill.game import Game
from rackmill.scrabble.game import Scrabble
from schemas.folder import ShardFolder
from trainer.problem import Problem

DEFAULT_GAME: Game = Scrabble()
GAMES: dict[str, Game] = {game.name: game for game in [DEFAULT_GAME]}
PROBLEMS = {problem.name: problem for game in GAMES.values() for problem in game.problems}


def game_of(folder: ShardFolder | None) -> Game:
    return GAMES[folder.manifest.game] if folder else DEFAULT_GAME


def problem_named(name: str) -> Problem:
    if name not in PROBLEMS:
        raise InputError(f"this is the run of a {name} net; upgrade Rackmill")
    return PROBLEMS[name]


def problem_with_preset(game: Game, preset: str | None) -> Problem:
    if preset is None:
        return game.problems[0]
    by_preset = {name: problem for problem in game.problems for name in problem.presets}
    if preset not in by_preset:
        raise InputError(f"--preset must be one of {', '.join(by_preset)}, not {preset!r}")
    return by_preset[preset]
