"""The registry of games. Game-independent jobs reach a game only through this module."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from engine.errors import InputError, StorageError
from engine.options import Declared, Options, declared, flag_of
from rackmill.chess.game import CHESS
from rackmill.game import Game, JobOptions
from rackmill.scrabble.game import SCRABBLE
from rackmill.signatures import Result, spread

if TYPE_CHECKING:
    from schemas.folder import ShardFolder

DEFAULT_GAME = SCRABBLE
_INSTALLED = [each.load() for each in entry_points(group="rackmill.games")]
GAMES: dict[str, Game] = {game.name: game for game in (DEFAULT_GAME, CHESS, *_INSTALLED)}


def games_with(part: str) -> list[Game]:
    return [game for game in GAMES.values() if game.has(part)]


def game_of(folder: "ShardFolder | None") -> Game:
    if folder and folder.manifest.game not in GAMES:
        raise StorageError(
            f"{folder.location} is of the game {folder.manifest.game}; upgrade Rackmill, or "
            "install the package that adds that game"
        )
    return GAMES[folder.manifest.game] if folder else DEFAULT_GAME


def game_of_players(players: Iterable[object], existing: "ShardFolder | None" = None) -> Game:
    specs = [spec for spec in players if isinstance(spec, str)]
    found = {game: s for game in GAMES.values() for s in specs if game.players.has_player(s)}
    if existing:
        found.setdefault(game_of(existing), existing.location)
    if len(found) > 1:
        listed = " and ".join(f"{which} is for {game.name}" for game, which in found.items())
        raise InputError(f"{listed}; choose players of one game")
    return next(iter(found), DEFAULT_GAME)


def added_options(job: type[Options], like: type[Options] | None = None) -> list[Declared]:
    """Lists the options that any game adds to a job's, with each game's help for them.

    If `like` is given, the additions to that job are used instead. A job that has no opponent then
    leaves out the `opponent_` options.
    """
    has_opponent = any(each.name == "opponent" for each in declared(job))
    added: dict[str, Declared] = {}
    for game in GAMES.values():
        for each in _added_by(game, like or job).values():
            assert each.usage is not None
            earlier = added[each.name].usage if each.name in added else None
            text = f"{earlier.help if earlier else ''} {game.title.capitalize()}: {each.usage.help}"
            added[each.name] = each._replace(usage=replace(each.usage, help=text.strip()))
    is_kept = has_opponent or not like
    return [each for each in added.values() if is_kept or not each.name.startswith("opponent_")]


def takes_games_options(
    job: type[Options], like: type[Options] | None = None
) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """As `takes`, but the function also gets the `added_options`, as keywords."""
    return lambda function: spread(job, function, added_options(job, like))


def for_game(game: Game, options: JobOptions, added: Mapping[str, Any]) -> JobOptions:
    """Joins a job's options and the game's own, and refuses those of another game."""
    job = type(options)
    added = {
        name: value
        for name, value in added.items()
        if name not in vars(options) and value is not None and value is not False
    }
    if foreign := [name for name in added if name not in _added_by(game, job)]:
        owner = next(each for each in GAMES.values() if foreign[0] in _added_by(each, job))
        raise InputError(
            f"{flag_of(foreign[0])} is for {owner.title}, and this is {game.title}; leave it out"
        )
    return game.options_of(job)(**vars(options), **added)


def _added_by(game: Game, job: type[Options]) -> dict[str, Declared]:
    common = {each.name for each in declared(job)}
    return {each.name: each for each in declared(game.options_of(job)) if each.name not in common}
