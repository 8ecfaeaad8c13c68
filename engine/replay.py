"""Replays stored games in the core."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.lexicon import Lexicon
from engine.native import core
from engine.position import RACK_SIZE, Position
from engine.records import FlatGames, from_arrow
from engine.tiles import TileSet

PADDING = 0xFF


@dataclass(frozen=True)
class Turns:
    """Every turn of some games, end to end. Game g has rows offsets[g] to offsets[g + 1] - 1."""

    flat: FlatGames  # the games themselves, as the core reads them
    offsets: NDArray[np.int32]
    score: NDArray[np.int16]
    bag: NDArray[np.int16]  # before the move
    spread_after: NDArray[np.int32]  # the mover's
    squares: NDArray[np.uint8]  # [turns, 7]: 15 x row + column of each tile placed, then PADDING


def replay_turns(tiles: TileSet, games: pa.Table) -> Turns:
    flat = from_arrow(games)
    bag, spread_after, squares = core.turn_facts(tiles.native, flat)
    return Turns(
        flat=flat,
        offsets=flat["turn_offsets"],
        score=flat["score"],
        bag=bag,
        spread_after=spread_after,
        squares=squares.reshape(-1, RACK_SIZE),
    )


def turn_leaves(tiles: TileSet, turns: Turns) -> NDArray[np.uint8]:
    """[turns, 7]: the codes of the tiles kept, then PADDING."""
    return core.turn_leaves(tiles.native, turns.flat).reshape(-1, RACK_SIZE)


def game_positions(tiles: TileSet, games: pa.Table, row: int) -> list[Position]:
    """The position before each turn of one game, and after its last."""
    flat = from_arrow(games.slice(row, 1))
    return [
        Position(board, tuple(racks), tuple(scores), scoreless, bag)
        for board, racks, scores, scoreless, bag in core.game_positions(tiles.native, flat, 0)
    ]


def find_faults(lexicon: Lexicon, games: pa.Table) -> dict[int, str]:
    """By row, the first rule that a game breaks or score that it has wrong."""
    faults = core.audit_games(lexicon.native, from_arrow(games))
    return {row: fault.decode(errors="replace") for row, fault in faults}
