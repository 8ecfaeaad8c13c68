"""A job's output folder, which is identified by one JSON file that describes the job."""

import hashlib
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from engine.errors import InputError, StorageError
from engine.files import Asset
from schemas.documents import publish_document, read_document
from schemas.layout import Layout, Shard
from schemas.manifest import IMPORTED, Assets, Manifest, fresh_seed
from schemas.stores.locations import Location, open_store
from schemas.stores.store import SET_ASIDE, Entry, Store

REPAIR = "run rackmill verify {folder} --repair"


def repair_advice(folder: str) -> str:
    return REPAIR.format(folder=shlex.quote(folder))


def folder_name_of(spec: str) -> str:
    """Turns a player's spec into a unique folder name that is safe in any store."""
    words = "-".join(re.findall("[a-z0-9]+", spec.lower()))[-40:]
    return f"{words}-{hashlib.sha256(spec.encode(errors='replace')).hexdigest()[:6]}"


class JobFolder(ABC):
    KIND: ClassVar[str]  # what messages call it
    FILE: ClassVar[str]
    VERSION: ClassVar[int]
    FILE_CURE: ClassVar[str] = "restore it from a copy, or choose another --out"

    def __init__(self, location: Location) -> None:
        self.store = open_store(location)
        if not self.store.exists(self.FILE):
            raise StorageError(f"{self.location} is not a {self.KIND}: it has no {self.FILE}")
        cure = self.FILE_CURE.format(folder=shlex.quote(self.location))
        read_document(self.store, self.FILE, self.VERSION, self._take_fields, cure)

    @classmethod
    def find(cls, location: Location) -> Self | None:
        return cls(location) if open_store(location).exists(cls.FILE) else None

    @classmethod
    def find_or_create(cls, location: Location, fields: Mapping[str, Any]) -> Self:
        """Opens the folder, and creates it if need be. An existing one keeps its own fields."""
        store = open_store(location)
        if not store.exists(cls.FILE):
            # The root of an otherwise empty disk has a lost+found.
            others = store.entries().keys() - {"lost+found"}
            if SET_ASIDE in others:  # a repair may have left only empty folders beside it
                others = set(store.files_in_use())
            if others and cls.FILE not in others:
                raise StorageError(
                    f"{store.location} holds other files and is not a {cls.KIND}; "
                    "choose a new folder"
                )
            publish_document(store, cls.FILE, cls.VERSION, fields)
        return cls(location)

    @classmethod
    def files_with_manifest_last(cls, store: Store) -> list[str]:
        return sorted(store.files_in_use(), key=lambda name: name == cls.FILE)

    @property
    def location(self) -> str:
        return self.store.location

    @abstractmethod
    def _take_fields(self, **fields: Any) -> None:
        """Loads the JSON file's fields. Raises KeyError, TypeError or ValueError if wrong."""


class ShardFolder(JobFolder):
    """The folder of a seeded job: a manifest, copies of the assets that it names, and shards."""

    SHARDS: ClassVar[str]  # the subfolder that holds them

    @classmethod
    def open_for(
        cls, location: Location, manifest: Manifest, assets: Assets, option: str = "--out"
    ) -> Self:
        """Creates the folder, or checks that the existing one has the same settings and assets."""
        folder = cls.find_or_create(location, manifest.to_fields())
        folder.check_same(manifest, option)
        folder.keep(assets)
        return folder

    def keep(self, assets: Assets) -> None:
        for role, entry in self.manifest.assets.items():
            if not self.store.exists(entry.file):
                self.store.publish(entry.file, assets[role][1])

    @property
    def cure(self) -> str:
        return repair_advice(self.location)

    def check_same(self, wanted: Manifest, option: str = "--out") -> None:
        """Raises unless the folder matches `wanted`. `option` is the flag that picks another."""
        self.manifest.check_engine(self.location, wanted.engine_signature)
        if self.manifest.settings.get(IMPORTED) != wanted.settings.get(IMPORTED):
            raise InputError(
                f"{self.location} holds games from other sources; choose another --out"
            )
        if differences := self.manifest.differences(wanted):
            raise InputError(
                f"{self.location} was made with {'; '.join(differences)}. "
                f"Give the same to continue it, or choose another {option}"
            )

    def layout(self) -> Layout:
        return Layout(self.store, self.cure)

    def shards(self, folder: str | None = None) -> dict[Shard, Entry]:
        """Lists the shards that are present, in order."""
        entries = self.store.entries(self.SHARDS if folder is None else folder)
        return {shard: entries[name] for name in entries if (shard := Shard.from_file_name(name))}

    def read_asset(self, role: str) -> Asset:
        entry = self.manifest.assets[role]
        data = self.store.read(entry.file)
        if hashlib.sha256(data).hexdigest() != entry.sha256:
            raise StorageError(
                f"{self.location}/{entry.file} is damaged; replace it with a copy of {entry.name}, "
                "or delete it and repeat the command that made this folder"
            )
        return Asset(entry.name, data)

    def read_assets(self) -> dict[str, Asset]:
        return {role: self.read_asset(role) for role in self.manifest.assets}

    def _take_fields(self, **fields: Any) -> None:
        self.manifest = Manifest.from_fields(**fields)


def choose_seed(asked: int | None, existing: ShardFolder | None) -> int:
    if asked is not None:
        return asked
    return existing.manifest.seed if existing else fresh_seed()
