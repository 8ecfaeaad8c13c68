"""Looks up a Problem (a kind of net, and how it trains) by name or preset, in any game."""

from engine.errors import InputError
from rackmill.game import Game
from rackmill.registry import games_with
from trainer.problem import Problem

_GAMES = {problem: game for game in games_with("nets") for problem in game.nets.problems}
_PROBLEMS = {problem.name: problem for problem in _GAMES}
NET_SUFFIXES = tuple({suffix: None for problem in _GAMES for suffix in problem.model_suffixes})


def game_of_problem(name: str) -> Game:
    return _GAMES[problem_named(name)]


def problem_named(name: str, model: object = None) -> Problem:
    """Returns the Problem of this name. For a user's own net, `model` is its torch module."""
    if name not in _PROBLEMS:
        raise InputError(f"this is the run of a {name} net; upgrade Rackmill")
    if model is None:
        return _PROBLEMS[name]
    if _PROBLEMS[name].presets:
        raise InputError(f"this is a {name} net, and not one of your own; leave out model")
    return game_of_problem(name).nets.own_problem(model)


def problem_with_preset(game: Game | None, preset: str | None) -> Problem:
    """Returns the Problem with this preset, or the default. With no `game`, it tries them all."""
    problems = list(game.nets.problems if game else _GAMES)
    if preset is None:
        return problems[0]
    by_preset = {name: problem for problem in problems for name in problem.presets}
    if preset not in by_preset:
        raise InputError(f"--preset must be one of {', '.join(by_preset)}, not {preset!r}")
    return by_preset[preset]
