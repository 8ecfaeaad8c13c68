"""A dataset: a manifest, the assets it names, shards of games, and side tables of labels."""

import hashlib
from collections.abc import Mapping, Sequence
from os import PathLike

import pyarrow as pa

from schemas.documents import publish_document, read_document
from schemas.errors import StorageError
from schemas.games import GAMES
from schemas.layout import Layout, Shard
from schemas.manifest import MANIFEST_FILE, MANIFEST_VERSION, Manifest
from schemas.parquet import StoredTable, TableFormat
from schemas.store import Store

Location = str | PathLike[str]

GAMES_FOLDER = "games"
LABELS_FOLDER = "labels"


class Dataset:
    def __init__(self, location: Location) -> None:
        self.store = Store(location)
        if not self.store.exists(MANIFEST_FILE):
            raise StorageError(f"{self.location} is not a dataset: it has no {MANIFEST_FILE}")
        self.manifest = read_document(
            self.store, MANIFEST_FILE, MANIFEST_VERSION, Manifest.from_fields
        )

    @classmethod
    def find(cls, location: Location) -> "Dataset | None":
        return cls(location) if Store(location).exists(MANIFEST_FILE) else None

    @classmethod
    def create(cls, location: Location, manifest: Manifest) -> "Dataset":
        """If another run gets there first, the result has that run's manifest."""
        store = Store(location)
        # A lost+found shows only that the folder is a disk of its own.
        others = store.sizes().keys() - {"lost+found"}
        if others and MANIFEST_FILE not in others:
            raise StorageError(
                f"{store.location} holds other files and is not a dataset; choose a new folder"
            )
        publish_document(store, MANIFEST_FILE, MANIFEST_VERSION, manifest.to_fields())
        return cls(location)

    @property
    def location(self) -> str:
        return self.store.location

    def layout(self) -> Layout:
        return Layout(self.store)

    def read_asset(self, role: str) -> bytes:
        entry = self.manifest.assets[role]
        data = self.store.read(entry.file)
        if hashlib.sha256(data).hexdigest() != entry.sha256:
            raise StorageError(
                f"{self.location}/{entry.file} is damaged; replace it with a copy of {entry.name}"
            )
        return data

    def shards(self, folder: str = GAMES_FOLDER) -> dict[Shard, int]:
        """The shards present, in order, with their sizes in bytes."""
        sizes = self.store.sizes(folder)
        return {shard: sizes[name] for name in sizes if (shard := Shard.from_file_name(name))}

    def label_names(self) -> list[str]:
        return list(self.store.sizes(LABELS_FOLDER))

    def write_games(self, shard: Shard, games: pa.Table) -> None:
        notes = {"dataset": self.manifest.identity, "games": list(shard)}
        self.store.publish(f"{GAMES_FOLDER}/{shard.file_name}", GAMES.encode(games, notes))

    def read_games(self, shard: Shard, columns: Sequence[str] | None = None) -> StoredTable:
        name = f"{GAMES_FOLDER}/{shard.file_name}"
        games = self._read(GAMES, name, columns)
        if games.notes.get("dataset") != self.manifest.identity:
            raise StorageError(f"{self.location}/{name} belongs to another dataset")
        if games.notes.get("games") != list(shard):
            raise StorageError(f"{self.location}/{name} holds other games than its name says")
        return games

    def write_labels(
        self, name: str, shard: Shard, table_format: TableFormat, rows: pa.Table, games: StoredTable
    ) -> None:
        data = table_format.encode(rows, _games_note(games))
        self.store.publish(f"{labels_folder(name)}/{shard.file_name}", data)

    def read_labels(
        self, name: str, shard: Shard, table_format: TableFormat, games: StoredTable
    ) -> pa.Table:
        file = f"{labels_folder(name)}/{shard.file_name}"
        labels = self._read(table_format, file)
        if not _games_note(games).items() <= labels.notes.items():
            raise StorageError(f"{self.location}/{file} describes other games")
        return labels.rows

    def _read(
        self, table_format: TableFormat, name: str, columns: Sequence[str] | None = None
    ) -> StoredTable:
        return table_format.decode(self.store.read(name), f"{self.location}/{name}", columns)


def labels_folder(name: str) -> str:
    return f"{LABELS_FOLDER}/{name}"


def _games_note(games: StoredTable) -> Mapping[str, str]:
    return {"games_checksum": games.notes["checksum"]}
