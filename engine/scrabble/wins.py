"""Win tables: the chance that the player to move wins, by their spread and the tiles unseen.

The format is Macondo's: a header of unseen counts from 0, then one row per spread, +300 to -300.
"""

import hashlib
from collections.abc import Iterable
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import InputError, explained
from engine.files import Asset, FilePath
from engine.input_limits import WIN_TABLE
from engine.scrabble.native import core
from engine.scrabble.position import RACK_SIZE
from engine.scrabble.replay import Turns
from engine.scrabble.words.lexicon import BUILTIN_FOLDER
from engine.scrabble.words.tiles import TileSet
from engine.text import content_lines, number_in, split_fields

MAX_SPREAD = 300
_SPREADS = range(MAX_SPREAD, -MAX_SPREAD - 1, -1)
_MAX_GAIN = MAX_SPREAD + 1
_COLUMNS_SHORT = 5  # a table may lack this many columns, so an English one works for 102 tiles
_FEWEST_TURNS = 2000  # an unseen count with fewer turns is pooled with its neighbours


class WinTable:
    def __init__(self, file: Asset) -> None:
        self.file = file
        with explained(f"{file.name} is not a usable win table"):
            self.chances = _parse(file.data)
        self.native = core.WinTable(self.chances.ravel())

    @classmethod
    def load(cls, path: FilePath | None = None, tiles: TileSet | None = None) -> "WinTable":
        """Reads a table, or the built-in one. Refuses a file with too few columns for `tiles`."""
        if path is None:
            return _default()
        table = cls(Asset.read(path, WIN_TABLE))
        if (
            tiles
            and (most := table.chances.shape[1] - 1) < tiles.total - RACK_SIZE - _COLUMNS_SHORT
        ):
            raise InputError(f"{path} stops at {most} unseen tiles, and games start with more")
        return table

    def chances_at(
        self, spreads: NDArray[np.integer], unseen: NDArray[np.integer]
    ) -> NDArray[np.float32]:
        """Looks up win probabilities. Values beyond the table's edges use the nearest entry."""
        rows = MAX_SPREAD - spreads.clip(-MAX_SPREAD, MAX_SPREAD)
        return np.asarray(self.chances[rows, unseen.clip(max=self.chances.shape[1] - 1)])

    @property
    def identity(self) -> str:
        return hashlib.sha256(self.chances.tobytes()).hexdigest()


@cache
def _default() -> WinTable:
    return WinTable(Asset.read(BUILTIN_FOLDER / "wins.csv.gz", WIN_TABLE))


def _parse(data: bytes) -> NDArray[np.float32]:
    rows: dict[int, NDArray[np.float32]] = {}
    counts: list[str] = []
    for number, line in content_lines(data, WIN_TABLE):
        first, *fields = split_fields(line.rstrip(",;") or ",")
        if not counts:
            fields = [first, *fields] if number_in(first) == 0 else fields
            counts = fields if list(map(number_in, fields)) == list(range(len(fields))) else []
        elif first or any(fields):
            with explained(f"line {number}"):
                spread, chances = _parse_row(first, fields, len(counts))
                if rows.setdefault(spread, chances) is not chances:
                    raise InputError(f"the spread {spread} has a row already")
    if not counts:
        raise InputError("it has no heading of unseen counts, such as ,0,1,2")
    if missing := [spread for spread in _SPREADS if spread not in rows]:
        raise InputError(f"it has no row for the spread {missing[0]}")
    return np.stack([rows[spread] for spread in _SPREADS])


def _parse_row(first: str, fields: list[str], columns: int) -> tuple[int, NDArray[np.float32]]:
    spread, chances = number_in(first), np.array(list(map(number_in, fields)))
    if not spread.is_integer():
        raise InputError("expected a whole spread, and then numbers")
    if len(chances) != columns or not ((chances >= 0) & (chances <= 1)).all():
        raise InputError(f"expected {columns} chances from 0 to 1")
    return int(spread), chances.astype(np.float32)


def count_gains(tiles: TileSet, games: pa.Table) -> NDArray[np.int64]:
    """Counts, as [unseen, gain], how often the player to move went on to gain that spread."""
    turns = Turns(tiles, games)
    game, ply = turns.games_and_plies()
    first_lead = games["first_score"].to_numpy() - games["second_score"].to_numpy()
    gain = np.where(ply % 2, -1, 1) * first_lead[game] - (turns.spread_after - turns.score)
    columns = 2 * _MAX_GAIN + 1
    cell = turns.unseen.astype(np.int64) * columns + gain.clip(-_MAX_GAIN, _MAX_GAIN) + _MAX_GAIN
    in_earnest = ply >= games["opening_plies"].to_numpy()[game]
    rows = tiles.total - RACK_SIZE + 1
    return np.bincount(cell[in_earnest], minlength=rows * columns).reshape(rows, columns)


def fit_win_table(gains: Iterable[NDArray[np.int64]]) -> bytes:
    """Fits a table, assuming that future gain is independent of the spread, as for HastyBot."""
    counts = sum(gains, start=np.zeros((1, 1), np.int64))
    if counts.sum() < _FEWEST_TURNS:
        raise InputError(f"a win table needs at least {_FEWEST_TURNS:,} turns; play more games")
    columns = []
    for unseen in range(len(counts)):
        windows = (counts[max(unseen - r, 0) : unseen + r + 1] for r in range(len(counts)))
        pooled = next(each for each in windows if each.sum() >= _FEWEST_TURNS).sum(axis=0)
        # A spread of s wins with any gain above -s, and draws with that one.
        columns.append(1 - (pooled.cumsum() - pooled / 2)[1:-1] / pooled.sum())
    lines = [",".join(["", *map(str, range(len(counts)))])]
    for spread, row in zip(_SPREADS, np.transpose(columns), strict=True):
        lines.append(",".join([str(spread), *(f"{chance:.4f}" for chance in row)]))
    return "\n".join([*lines, ""]).encode()
