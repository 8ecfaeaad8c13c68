"""A match's folder: a manifest, shards of results, and perhaps a dataset of its games."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from engine.errors import DamageError, StorageError
from engine.move_clock import TimeUsed
from schemas.folder import ShardFolder
from schemas.layout import Shard
from schemas.manifest import Manifest
from schemas.parquet import TableFormat
from schemas.stores.locations import Location


class ShardResults(NamedTuple):
    shard: Shard
    rows: pa.Table
    times: Sequence[TimeUsed]  # the player's and the opponent's; none from an older release

    def before(self, games: int) -> "ShardResults":
        """Leaves out the rows beyond the match's first `games` games."""
        return self._replace(rows=self.rows.slice(0, games - self.shard.first))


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

    def write_results(
        self, table_format: TableFormat, shard: Shard, rows: pa.Table, times: Sequence[TimeUsed]
    ) -> None:
        """The times go in the notes, so that the rows depend on the seed alone."""
        notes = self._notes(shard) | {"cpu": [side._asdict() for side in times]}
        self.store.publish(f"{self.SHARDS}/{shard.file_name}", table_format.encode(rows, notes))

    def read_results(self, table_format: TableFormat, shard: Shard) -> ShardResults:
        name = f"{self.SHARDS}/{shard.file_name}"
        results = table_format.decode(
            self.store.read(name), path := f"{self.location}/{name}", self.cure
        )
        if not self._notes(shard).items() <= results.notes.items():
            raise StorageError(f"{path} holds the results of other games; {self.cure}")
        try:
            times = [TimeUsed(**side) for side in results.notes.get("cpu", ())]
        except TypeError:
            raise DamageError(
                f"{path} is damaged (its times are not readable); {self.cure}"
            ) from None
        return ShardResults(shard, results.rows, times)

    def _notes(self, shard: Shard) -> dict[str, Any]:
        return {"match": self.manifest.identity, "games": list(shard)}

    def _take_fields(self, **fields: Any) -> None:
        self.keeps_games: bool = fields.pop("keeps_games")
        self.named: Sequence[str] = fields.pop("named", ())
        self.sprt: float | None = fields.pop("sprt", None)
        super()._take_fields(**fields)
