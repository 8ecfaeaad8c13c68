"""A table of stored games, as the core replays them."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrow import string_buffers
from engine.chess.board import Board
from engine.chess.native import core
from engine.chess.time_controls import Times, times_of
from engine.errors import InputError

WHITES_RESULTS = ("0-1", "1/2-1/2", "1-0")  # from White's worst to their best
_ROUNDING_SECONDS = 2  # clocks are rounded, so a move may seem to gain this much time
Indices = NDArray[np.int64]
Floats = NDArray[np.float32]


class StoredGames:
    """Methods that take `rows` and `plies` describe the side to move before each (game, ply)."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        moves, self._clocks = (table[name].combine_chunks() for name in ("moves", "clocks"))
        fens, offsets = table["fen"].combine_chunks().fill_null(""), moves.offsets.to_numpy()
        self.plies: Indices = np.diff(offsets).astype(np.int64)
        self.native = core.Shard(
            string_buffers(fens), string_buffers(moves.flatten()), offsets - offsets[0]
        )
        self._black_starts = pc.match_substring(fens, " b ").to_numpy(zero_copy_only=False)

    def board(self, row: int, ply: int | None = None) -> Board:
        return Board(self.table["fen"][row].as_py(), self.table["moves"][row].as_py()[:ply])

    def faults(self) -> dict[int, str]:
        found, clocks = {}, np.diff(self._clocks.offsets.to_numpy())
        for row, plies in enumerate(self.plies.tolist()):
            try:
                self.native.replay(row, plies)
                if clocks[row] not in (0, plies):
                    raise InputError("its clocks do not fit its moves")
            except InputError as fault:
                found[row] = str(fault)
        return found

    def every_ply(self) -> tuple[Indices, Indices]:
        """Returns the row and the ply of each move of each game."""
        rows = np.repeat(np.arange(len(self.table)), self.plies)
        return rows, np.arange(len(rows)) - (self.plies.cumsum() - self.plies)[rows]

    def conditions(self, rows: Indices, plies: Indices) -> Floats:
        """Returns a row of `Conditions` for each (game, ply)."""
        side, times = self._side(rows, plies), self._times
        ratings = self._ratings[side, rows], self._ratings[1 - side, rows]
        clocks = self._clock(rows, plies - 2), self._clock(rows, plies - 1)
        return np.column_stack([*ratings, *clocks, times.base[rows], times.increment[rows]])

    def results(self, rows: Indices, plies: Indices) -> Indices:
        """0 for a loss, 1 for a draw, 2 for a win, and -1 if the game has no result."""
        whites = self._whites_results[rows]
        return np.where((self._side(rows, plies) == 1) & (whites >= 0), 2 - whites, whites)

    def is_bot(self, rows: Indices, plies: Indices) -> NDArray[np.bool_]:
        """Says whether the mover has the title BOT, which Lichess gives to programs."""
        return np.asarray(self._bots[self._side(rows, plies), rows])

    def seconds_taken(self, rows: Indices, plies: Indices) -> Floats:
        """Returns the time spent on each move.

        It is NaN where time was added, and for each side's first move, which Lichess does not time.
        """
        spent = self._clock(rows, plies - 2) - self._clock(rows, plies)
        spent += self._times.increment[rows]
        is_known = (plies >= 2) & (spent >= -_ROUNDING_SECONDS)
        return np.where(is_known, np.maximum(spent, 0), np.nan).astype(np.float32)

    def _side(self, rows: Indices, plies: Indices) -> Indices:
        return np.asarray((plies + self._black_starts[rows]) % 2)

    def _clock(self, rows: Indices, plies: Indices) -> Floats:
        """Returns the time left after each ply. A negative ply gives the starting time."""
        offsets = self._clocks.offsets.to_numpy()
        is_known = offsets[rows] + np.maximum(plies, 0) < offsets[rows + 1]
        is_known &= self._times.has_sound_clocks[rows]
        after = self._clock_values[np.where(is_known, offsets[rows] + np.maximum(plies, 0), -1)]
        return np.where(is_known & (plies < 0), self._times.base[rows], after)

    @cached_property
    def _clock_values(self) -> Floats:
        return np.append(self._clocks.values.to_numpy(zero_copy_only=False), np.float32("nan"))

    @cached_property
    def _ratings(self) -> Floats:
        columns = [self.table[name].to_numpy() for name in ("white_elo", "black_elo")]
        return np.array(columns, np.float32)

    @cached_property
    def _bots(self) -> NDArray[np.bool_]:
        titles = [self.table[name].fill_null("") for name in ("white_title", "black_title")]
        return np.array([pc.equal(each, "BOT").to_numpy() for each in titles])

    @cached_property
    def _times(self) -> Times:
        return times_of(self.table["time_control"].combine_chunks(), self._clocks)

    @cached_property
    def _whites_results(self) -> Indices:
        found = pc.index_in(self.table["result"], pa.array(WHITES_RESULTS)).fill_null(-1)
        return np.asarray(found.to_numpy(), np.int64)
