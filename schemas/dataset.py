"""A dataset: a manifest, the assets it names, shards of games, and side tables of labels."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from schemas.assets import read_asset, read_assets
from schemas.documents import publish_document, read_document
from schemas.errors import StorageError
from schemas.layout import Layout, Shard
from schemas.manifest import MANIFEST_FILE, MANIFEST_VERSION, Manifest
from schemas.parquet import FOOTER_BYTES, StoredTable, TableFormat
from schemas.scrabble.games import GAMES, score_totals
from schemas.stores.locations import Location, open_store
from schemas.stores.store import Entry, Store

GAMES_FOLDER = "games"
LABELS_FOLDER = "labels"


class Dataset:
    def __init__(self, location: Location) -> None:
        self.store = open_store(location)
        if not self.store.exists(MANIFEST_FILE):
            raise StorageError(f"{self.location} is not a dataset: it has no {MANIFEST_FILE}")
        self.manifest = read_document(
            self.store, MANIFEST_FILE, MANIFEST_VERSION, Manifest.from_fields
        )

    @classmethod
    def find(cls, location: Location) -> "Dataset | None":
        return cls(location) if open_store(location).exists(MANIFEST_FILE) else None

    @classmethod
    def create(cls, location: Location, manifest: Manifest) -> "Dataset":
        """If another run gets there first, the result has that run's manifest."""
        store = open_store(location)
        store.check_unused(MANIFEST_FILE, "dataset")
        publish_document(store, MANIFEST_FILE, MANIFEST_VERSION, manifest.to_fields())
        return cls(location)

    @property
    def location(self) -> str:
        return self.store.location

    def layout(self) -> Layout:
        return Layout(self.store)

    def read_asset(self, role: str) -> bytes:
        return read_asset(self.store, self.manifest.assets[role])

    def read_assets(self) -> dict[str, tuple[str, bytes]]:
        return read_assets(self.store, self.manifest)

    def shards(self, folder: str = GAMES_FOLDER) -> dict[Shard, Entry]:
        """The shards present, in order."""
        return list_shards(self.store, folder)

    def label_names(self) -> list[str]:
        return self.store.folders(LABELS_FOLDER)

    def write_games(self, shard: Shard, games: pa.Table) -> None:
        notes = self._shard_notes(shard) | score_totals(games)
        self.store.publish(f"{GAMES_FOLDER}/{shard.file_name}", GAMES.encode(games, notes))

    def read_games(self, shard: Shard) -> StoredTable:
        name = f"{GAMES_FOLDER}/{shard.file_name}"
        games = GAMES.decode(self.store.read(name), f"{self.location}/{name}")
        self._check_shard_notes(shard, name, games.notes)
        return games

    def read_score_totals(self, shard: Shard) -> tuple[int, int]:
        """The points scored and the games tied, from the shard's footer alone."""
        name = f"{GAMES_FOLDER}/{shard.file_name}"
        footer = self.store.read_end(name, FOOTER_BYTES)
        notes = GAMES.decode_notes(footer, f"{self.location}/{name}")
        self._check_shard_notes(shard, name, notes)
        return notes.get("points", 0), notes.get("ties", 0)

    def write_labels(
        self, name: str, shard: Shard, table_format: TableFormat, rows: pa.Table, games: StoredTable
    ) -> None:
        data = table_format.encode(rows, _games_note(games))
        self.store.publish(f"{labels_folder(name)}/{shard.file_name}", data)

    def read_labels(
        self, name: str, shard: Shard, table_format: TableFormat, games: StoredTable
    ) -> pa.Table:
        file = f"{labels_folder(name)}/{shard.file_name}"
        labels = table_format.decode(self.store.read(file), f"{self.location}/{file}")
        if not _games_note(games).items() <= labels.notes.items():
            raise StorageError(f"{self.location}/{file} describes other games")
        return labels.rows

    def _shard_notes(self, shard: Shard) -> dict[str, Any]:
        return {"dataset": self.manifest.identity, "games": list(shard)}

    def _check_shard_notes(self, shard: Shard, name: str, notes: Mapping[str, Any]) -> None:
        faults = {
            "dataset": "belongs to another dataset",
            "games": "holds other games than it says",
        }
        for key, expected in self._shard_notes(shard).items():
            if notes.get(key) != expected:
                raise StorageError(f"{self.location}/{name} {faults[key]}")


def list_shards(store: Store, folder: str) -> dict[Shard, Entry]:
    entries = store.entries(folder)
    return {shard: entries[name] for name in entries if (shard := Shard.from_file_name(name))}


def labels_folder(name: str) -> str:
    return f"{LABELS_FOLDER}/{name}"


def _games_note(games: StoredTable) -> Mapping[str, str]:
    return {"games_checksum": games.notes["checksum"]}
