"""Plays whole games in the core. The caller supplies the functions that run any nets."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import check_range
from engine.move_clock import MoveClock, running_clock
from engine.scrabble.features import Features, InputShape, power_tiles
from engine.scrabble.native import core
from engine.scrabble.players import HastyPlayer, Player
from engine.scrabble.position import Move, Situation
from engine.scrabble.records import to_arrow
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon

MAX_OPENING_PLIES = 20
# Games are split between two arenas, so that one finds moves while the net judges the other's.
_ARENAS, _GAMES_IN_FLIGHT = 2, 128

Outputs = Sequence[NDArray[np.float32]]
# A judge runs a net: it takes feature rows and returns the value and the spread of each.
Judge = Callable[[Features], Outputs]
# A chooser is a player outside the core: it takes situations and returns a legal move for each.
Chooser = Callable[[Lexicon, Sequence[Situation]], Sequence[Move]]


@dataclass(frozen=True)
class PlaySettings:
    seed: int
    players: tuple[Player, Player]  # the first starts the even-numbered games
    opening_plies: float
    paired: bool = False

    def __post_init__(self) -> None:
        check_range("the mean of opening plies", self.opening_plies, 0, MAX_OPENING_PLIES)

    @classmethod
    def hasty(cls, seed: int, opening_plies: float = 2, endgame_plies: int = 2) -> "PlaySettings":
        player = HastyPlayer(endgame=endgame_plies)
        return cls(seed, (player, player), opening_plies)


def play_games(
    lexicon: Lexicon,
    settings: PlaySettings,
    first: int,
    count: int,
    judges: Sequence[Judge | Chooser | None] = (None, None),
    second_lexicon: Lexicon | None = None,
) -> pa.Table:
    """Plays `count` games, numbered from `first`.

    `judges` has an entry for each stage of each player. They are called on other threads.
    If `second_lexicon` is given, the second player uses its leave values.
    """
    lexica = lexicon, second_lexicon or lexicon
    own_tables = lexica[0].tables, lexica[1].tables
    stages = [
        core.Stage(stage.native(), side, stage.until or -1)
        for side, player in enumerate(settings.players)
        for stage in player.stages
    ]
    deals = core.DealSettings(settings.seed, settings.opening_plies, settings.paired)
    parts = min(_ARENAS if any(judges) else 1, count)
    bounds = [first + count * part // parts for part in range(parts + 1)]
    setup = stages, *own_tables, WinTable.load().native, power_tiles(lexicon.tiles), deals
    arenas = [
        core.Arena(*setup, low, high - low, _GAMES_IN_FLIGHT) for low, high in pairwise(bounds)
    ]
    sides = [side for side, each in enumerate(settings.players) for _ in each.stages]
    if clock := running_clock():
        _play_out_timed(clock, sides, arenas, [lexica[side] for side in sides], judges)
    else:
        _play_out(arenas, [lexica[side] for side in sides], judges)
    return pa.concat_tables(pa.table(to_arrow(arena.finish())) for arena in arenas)


def _play_out_timed(
    clock: MoveClock,
    sides: Sequence[int],
    arenas: list[core.Arena],
    lexica: Sequence[Lexicon],
    judges: Sequence[Any],
) -> None:
    """Plays the games and times each side. The core times its own work, and this the judges."""
    for arena in arenas:
        arena.start_clock()
    timed = [partial(clock.call, side, 0, each) for side, each in zip(sides, judges, strict=False)]
    _play_out(arenas, lexica, timed)
    for arena, side in product(arenas, (0, 1)):
        clock.add(side, *arena.time_used(side))


def _play_out(arenas: list[core.Arena], lexica: Sequence[Lexicon], judges: Sequence[Any]) -> None:
    shape = InputShape.of_tiles(lexica[0].tiles)
    turns: deque[tuple[core.Arena, dict[int, Future[Any]]]] = deque((a, {}) for a in arenas)
    with ThreadPoolExecutor(_ARENAS) as pool:
        while turns:
            arena, asked = turns.popleft()
            for stage, answer in asked.items():
                arena.answer(stage, *(np.ascontiguousarray(x, np.float32) for x in answer.result()))
            asked, waiting = {}, {}
            for stage, (planes, scalars) in enumerate(arena.advance()):
                if len(scalars):
                    rows = Features.from_flat(shape, planes, scalars)
                    asked[stage] = pool.submit(judges[stage], rows)
                elif found := arena.waiting_turns(stage):
                    waiting[stage] = [Situation.from_native(*turn) for turn in found]
            for stage, situations in waiting.items():
                moves = judges[stage](lexica[stage], situations)
                arena.play_waiting_turns(stage, [move.native for move in moves])
            if asked or waiting:
                turns.append((arena, asked))
