"""Whole games between static players, played in the core."""

from dataclasses import dataclass

import pyarrow as pa

from engine.errors import InputError
from engine.lexicon import Lexicon
from engine.native import core
from engine.records import to_arrow

MAX_OPENING_PLIES = 20


def _check_range(name: str, value: float, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be {low} to {high}, not {value}")


@dataclass(frozen=True)
class Softmax:
    """Samples among the `top` moves by equity while the bag holds more than `bag` tiles."""

    temperature: float = 1.0
    top: int = 50
    bag: int = 60

    def __post_init__(self) -> None:
        _check_range("temperature", self.temperature, 0, 1000)
        _check_range("top", self.top, 1, 100_000)
        _check_range("bag", self.bag, 0, 200)


HASTY = Softmax(temperature=0, top=1, bag=0)


@dataclass(frozen=True)
class PlaySettings:
    seed: int
    player: Softmax = HASTY  # starts the even-numbered games
    opponent: Softmax = HASTY
    opening_plies: float = 2.0
    endgame_plies: int = 2

    def __post_init__(self) -> None:
        _check_range("the seed", self.seed, 0, 2**64 - 1)
        _check_range("the mean of opening plies", self.opening_plies, 0, MAX_OPENING_PLIES)
        _check_range("endgame plies", self.endgame_plies, 0, core.MAX_QUICK_PLIES)


def play_games(
    lexicon: Lexicon, settings: PlaySettings, first: int, count: int
) -> dict[str, pa.Array]:
    """Game number n depends on the lexicon, the settings and n alone."""
    players = [
        core.Softmax(player.temperature, player.top, player.bag)
        for player in (settings.player, settings.opponent)
    ]
    plies = settings.opening_plies, settings.endgame_plies
    return to_arrow(core.play_games(lexicon.tables, settings.seed, players, *plies, first, count))
