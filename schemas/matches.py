"""A match's folder: a manifest, shards of results, and perhaps its luck and its games."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.errors import DamageError, StorageError
from engine.move_clock import TimeUsed
from schemas.folder import ShardFolder, repair_advice
from schemas.layout import Shard
from schemas.manifest import Manifest
from schemas.parquet import TableFormat
from schemas.stores.locations import Location

LUCK_FOLDER = "luck"
LUCK = TableFormat(
    version=1,
    columns={"game_number": pa.int64(), "luck": pa.float32()},
    encodings={"game_number": "DELTA_BINARY_PACKED", "luck": "BYTE_STREAM_SPLIT"},
)


class ShardResults(NamedTuple):
    shard: Shard
    rows: pa.Table
    times: Sequence[TimeUsed]  # the player's and the opponent's; empty in older files
    luck: NDArray[np.float32] | None = None  # the player's in each game, less the opponent's

    def before(self, games: int) -> "ShardResults":
        """Leaves out the rows beyond the match's first `games` games."""
        count = games - self.shard.first
        luck = None if self.luck is None else self.luck[:count]
        return self._replace(rows=self.rows.slice(0, count), luck=luck)


class LuckFolder(ShardFolder):
    """The luck of each game of a match. Its manifest names the match and the luck's judge."""

    KIND, FILE, VERSION, SHARDS = "match's luck", "luck.json", 1, ""
    FILE_CURE = "delete {folder}, and repeat the match with --deluck"

    @property
    def cure(self) -> str:
        return repair_advice(self.location.removesuffix(f"/{LUCK_FOLDER}"))

    def write(self, shard: Shard, luck: NDArray[np.float64]) -> None:
        """Replaces any luck that a killed run left without its results, as of other games."""
        rows = LUCK.table({"game_number": shard.numbers(), "luck": luck.astype(np.float32)})
        self.store.replace(shard.file_name, LUCK.encode(rows, self._notes(shard)))

    def read(self, shard: Shard) -> NDArray[np.float32]:
        path = f"{self.location}/{shard.file_name}"
        table = LUCK.decode(self.store.read(shard.file_name), path, self.cure)
        if not self._notes(shard).items() <= table.notes.items():
            raise StorageError(f"{path} holds the luck of other games; {self.cure}")
        return np.asarray(table.rows["luck"].to_numpy())

    def _notes(self, shard: Shard) -> dict[str, Any]:
        return {"luck": self.manifest.identity, "games": list(shard)}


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
        deluck: bool,
    ) -> "MatchFolder":
        """Opens or creates a match's folder. `named` has the players as the user wrote them."""
        own = {"keeps_games": keep_games, "named": named, "sprt": sprt}
        own |= {"deluck": True} if deluck else {}
        folder = cls.find_or_create(location, own | manifest.to_fields())
        folder.check_same(manifest)
        if keep_games and not folder.keeps_games:
            raise StorageError(f"{folder.location} did not keep its games; choose another --out")
        return folder

    @property
    def dataset_location(self) -> str:
        return f"{self.location}/dataset"

    @property
    def luck_location(self) -> str:
        return f"{self.location}/{LUCK_FOLDER}"

    def luck(self) -> LuckFolder | None:
        return LuckFolder.find(self.luck_location)

    def write_results(
        self, table_format: TableFormat, shard: Shard, rows: pa.Table, times: Sequence[TimeUsed]
    ) -> None:
        """Stores a shard. CPU times go in its footer, so that the rows depend only on the seed."""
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
        self.began_with_deluck: bool = fields.pop("deluck", False)
        super()._take_fields(**fields)
