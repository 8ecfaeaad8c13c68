"""A match's folder: a manifest, shards of results, and perhaps a dataset of its games."""

from typing import Any

import pyarrow as pa

from schemas.dataset import list_shards
from schemas.documents import publish_document, read_document
from schemas.errors import StorageError
from schemas.layout import Layout, Shard
from schemas.manifest import Manifest
from schemas.parquet import TableFormat
from schemas.stores.locations import Location, open_store
from schemas.stores.store import Entry

MATCH_FILE = "match.json"
MATCH_VERSION = 1

# One row a game, from the side of the first player named. Games 2k and 2k + 1 are a pair.
RESULTS = TableFormat(
    version=1,
    columns={
        "game_number": pa.int64(),
        "score": pa.int32(),
        "opponent_score": pa.int32(),
        "bingos": pa.uint8(),
        "opponent_bingos": pa.uint8(),
    },
    encodings={"game_number": "DELTA_BINARY_PACKED"},
)


class MatchFolder:
    def __init__(self, location: Location) -> None:
        self.store = open_store(location)
        self.manifest, self.keeps_games = read_document(
            self.store, MATCH_FILE, MATCH_VERSION, _read
        )

    @classmethod
    def find(cls, location: Location) -> "MatchFolder | None":
        return cls(location) if open_store(location).exists(MATCH_FILE) else None

    @classmethod
    def create(cls, location: Location, manifest: Manifest, keep_games: bool) -> "MatchFolder":
        store = open_store(location)
        store.check_unused(MATCH_FILE, "match")
        fields = {"keeps_games": keep_games, **manifest.to_fields()}
        publish_document(store, MATCH_FILE, MATCH_VERSION, fields)
        return cls(location)

    @property
    def dataset_location(self) -> str:
        return f"{self.store.location}/dataset"

    def layout(self) -> Layout:
        return Layout(self.store)

    def shards(self) -> dict[Shard, Entry]:
        return list_shards(self.store, "results")

    def write_results(self, shard: Shard, rows: pa.Table) -> None:
        self.store.publish(f"results/{shard.file_name}", RESULTS.encode(rows, self._notes(shard)))

    def read_results(self, shard: Shard) -> pa.Table:
        name = f"results/{shard.file_name}"
        path = f"{self.store.location}/{name}"
        results = RESULTS.decode(self.store.read(name), path)
        if not self._notes(shard).items() <= results.notes.items():
            raise StorageError(f"{path} holds the results of other games; delete it")
        return results.rows

    def _notes(self, shard: Shard) -> dict[str, Any]:
        return {"match": self.manifest.identity, "games": list(shard)}


def _read(*, keeps_games: bool, **fields: Any) -> tuple[Manifest, bool]:
    return Manifest.from_fields(**fields), keeps_games
