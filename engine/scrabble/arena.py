"""Whole games, played in the core. A net's judgement comes from the caller."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from engine.errors import check_range
from engine.native import core
from engine.scrabble.features import Features, InputShape, Judgement, power_tiles
from engine.scrabble.records import to_arrow
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon

MAX_OPENING_PLIES = 20
# Games are split between two arenas, so that one finds moves while the net judges the other's.
_ARENAS, _GAMES_IN_FLIGHT = 2, 128

Judge = Callable[[Features], Judgement]


@dataclass(frozen=True)
class Player:
    """As it stands, HastyBot. `core/players.h` says what each field does."""

    has_net: bool = False
    temperature: float = 0.0
    top: int = 1
    bag: int = 0
    endgame_plies: int = 0
    sim_plies: int = 0
    sim_iterations: int = 0

    def __post_init__(self) -> None:
        check_range("temperature", self.temperature, 0, 1000)
        check_range("top", self.top, 1, 1000)
        check_range("bag", self.bag, 0, 200)
        check_range("endgame plies", self.endgame_plies, 0, core.MAX_QUICK_PLIES)

    @property
    def native(self) -> core.Player:
        return core.Player(*astuple(self))


@dataclass(frozen=True)
class PlaySettings:
    seed: int
    players: tuple[Player, Player]  # the first starts the even-numbered games
    opening_plies: float
    paired: bool = False

    def __post_init__(self) -> None:
        check_range("the seed", self.seed, 0, 2**64 - 1)
        check_range("the mean of opening plies", self.opening_plies, 0, MAX_OPENING_PLIES)

    @classmethod
    def hasty(cls, seed: int, opening_plies: float = 2, endgame_plies: int = 2) -> "PlaySettings":
        player = Player(endgame_plies=endgame_plies)
        return cls(seed, (player, player), opening_plies)


def play_games(
    lexicon: Lexicon,
    settings: PlaySettings,
    first: int,
    count: int,
    judges: Sequence[Judge | None] = (None, None),
    second_lexicon: Lexicon | None = None,
) -> pa.Table:
    """`judges` has one for each player with a net. It is called on other threads.

    With `second_lexicon`, the second player has its leave values.
    """
    players = [player.native for player in settings.players]
    native = core.PlaySettings(settings.seed, players, settings.opening_plies, settings.paired)
    parts = min(_ARENAS if any(judges) else 1, count)
    bounds = [first + count * part // parts for part in range(parts + 1)]
    tables = lexicon.tables, (second_lexicon or lexicon).tables
    setup = *tables, WinTable.load().native, power_tiles(lexicon.tiles), native
    arenas = [
        core.Arena(*setup, low, high - low, _GAMES_IN_FLIGHT) for low, high in pairwise(bounds)
    ]
    _play_out(arenas, InputShape.of_tiles(lexicon.tiles), judges)
    return pa.concat_tables(pa.table(to_arrow(arena.finish())) for arena in arenas)


def _play_out(arenas: list[core.Arena], shape: InputShape, judges: Sequence[Judge | None]) -> None:
    turns: deque[tuple[core.Arena, dict[int, Future[Judgement]]]] = deque((a, {}) for a in arenas)
    with ThreadPoolExecutor(_ARENAS) as pool:
        while turns:
            arena, asked = turns.popleft()
            for player, answer in asked.items():
                arena.answer(
                    player, *(np.ascontiguousarray(x, np.float32) for x in answer.result())
                )
            asked = {}
            for player, (planes, scalars) in enumerate(arena.advance()):
                if len(scalars):
                    judge = judges[player]
                    assert judge is not None
                    asked[player] = pool.submit(judge, Features.from_flat(shape, planes, scalars))
            if asked:
                turns.append((arena, asked))
