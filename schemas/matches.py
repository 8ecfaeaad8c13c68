"""A match's folder: a manifest, shards of results, and perhaps a dataset of its games."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from engine.errors import StorageError
from schemas.folder import ShardFolder
from schemas.layout import Shard
from schemas.manifest import Manifest
from schemas.parquet import TableFormat
from schemas.stores.locations import Location


class MatchFolder(ShardFolder):
    KIND, FILE, VERSION, SHARDS = "match", "match.json", 1, "results"

    @classmethod
    def open_match(
        cls,
        location: Location,
        manifest: Manifest,
        keep_games: bool,
        named: Sequence[str],
        sprt: float | None,
    ) -> "MatchFolder":
        """Opens or creates a match's folder. `named` has the players as the user wrote them."""
        own = {"keeps_games": keep_games, "named": named, "sprt": sprt}
        folder = cls.find_or_create(location, own | manifest.to_fields())
        folder.check_same(manifest)
        if keep_games and not folder.keeps_games:
            raise StorageError(f"{folder.location} did not keep its games; choose another --out")
        return folder

    @property
    def dataset_location(self) -> str:
        return f"{self.location}/dataset"

    def write_results(self, table_format: TableFormat, shard: Shard, rows: pa.Table) -> None:
        data = table_format.encode(rows, self._notes(shard))
        self.store.publish(f"{self.SHARDS}/{shard.file_name}", data)

    def read_results(self, table_format: TableFormat, shard: Shard) -> pa.Table:
        name = f"{self.SHARDS}/{shard.file_name}"
        results = table_format.decode(
            self.store.read(name), path := f"{self.location}/{name}", self.cure
        )
        if not self._notes(shard).items() <= results.notes.items():
            raise StorageError(f"{path} holds the results of other games; {self.cure}")
        return results.rows

    def _notes(self, shard: Shard) -> dict[str, Any]:
        return {"match": self.manifest.identity, "games": list(shard)}

    def _take_fields(self, **fields: Any) -> None:
        self.keeps_games: bool = fields.pop("keeps_games")
        self.named: Sequence[str] = fields.pop("named", ())
        self.sprt: float | None = fields.pop("sprt", None)
        super()._take_fields(**fields)
