"""Side tables: labels computed from the games alone, in one file for each shard of games."""

from typing import Protocol

import pyarrow as pa

from schemas.dataset import Dataset, GameFormat
from schemas.layout import Shard
from schemas.manifest import Assets
from schemas.parquet import TableFormat


class SideTable(Protocol):
    name: str
    format: TableFormat

    def rows(self, assets: Assets, games: pa.Table) -> pa.Table: ...

    def agree(self, stored: pa.Table, fresh: pa.Table) -> bool:
        """Says whether stored rows are those that `rows` gives on this machine."""


class SideTableWriter:
    """A job's worker that labels one shard per call."""

    def __init__(self, location: str, game_format: GameFormat, table: SideTable) -> None:
        self._dataset, self._game_format, self._table = Dataset(location), game_format, table
        self._assets = self._dataset.read_assets()

    def __call__(self, shard: Shard) -> None:
        games = self._dataset.read_games(self._game_format, shard)
        rows = self._table.rows(self._assets, games.rows)
        self._dataset.write_labels(self._table.name, shard, self._table.format, rows, games)
