"""A game, such as Scrabble or chess, as the game-independent jobs see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar, cast

from engine.errors import InputError
from engine.options import Options

if TYPE_CHECKING:
    from rackmill import game_parts as parts

Interface = TypeVar("Interface")
JobOptions = TypeVar("JobOptions", bound=Options)


class _Part(Generic[Interface]):
    """Imports the game's module of this name on first use, so that --help is quick."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, game: "Game", _: type) -> Interface:
        if not game.has(self._name):
            raise InputError(f"this job needs a game's {self._name}, and {game.title} has none")
        return cast(Interface, import_module(f"{game.package}.{self._name}"))


@dataclass(frozen=True)
class Game:
    name: str  # as manifests store it
    title: str  # as messages write it
    engine_version: int  # increment it when, and only when, a seed would give different games
    package: str  # the package with its modules, which game_parts.py describes
    job_options: Sequence[type[Options]] = ()  # each has a job's options as its first base

    records: ClassVar["_Part[parts.Records]"] = _Part()
    players: ClassVar["_Part[parts.Players]"] = _Part()
    results: ClassVar["_Part[parts.Results]"] = _Part()
    views: ClassVar["_Part[parts.Views]"] = _Part()
    # The rest are optional.
    importing: ClassVar["_Part[parts.Importing]"] = _Part()
    nets: ClassVar["_Part[parts.Nets]"] = _Part()
    analyst: ClassVar["_Part[parts.Analyst]"] = _Part()
    recipes: ClassVar["_Part[parts.Recipes]"] = _Part()

    def has(self, part: str) -> bool:
        return find_spec(f"{self.package}.{part}") is not None

    def options_of(self, job: type[JobOptions]) -> type[JobOptions]:
        extended = {own.__bases__[0]: own for own in self.job_options}
        return cast(type[JobOptions], extended.get(job, job))
