"""The luck of the draws in stored games. `core/search/luck.h` says how it is measured."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.replay import Turns
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon


def luck_of_turns(
    lexicon: Lexicon, judge: NativeNet | None, turns: Turns, seeds: ArrayLike, racks: int
) -> NDArray[np.float32]:
    """Returns the win probability that each turn's draw added, or NaN if it is not recorded.

    Racks are evaluated by `judge`, or by the win table if that is None. Each is compared with about
    `racks` other racks, which the game's seed picks.
    """
    tables, wins, net = lexicon.tables, WinTable.load().native, judge.native if judge else None
    return core.luck_of_turns(tables, wins, net, racks, turns.shard, np.asarray(seeds, np.uint64))
