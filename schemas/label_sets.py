"""Labels of chosen positions, such as a sim's, which keep a folder and a manifest of their own."""

import warnings
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import Self

from engine.errors import DamageError, StorageError
from schemas.dataset import Dataset, labels_folder
from schemas.folder import REPAIR, ShardFolder
from schemas.layout import Shard
from schemas.stores.store import Entry, Store


class LabelSet(ShardFolder):
    """Its shards are ranges of positions, which are numbered across the shards of games."""

    FILE_CURE = REPAIR

    @classmethod
    def locations_in(cls, dataset: Dataset) -> dict[str, str]:
        folders = {name: labels_folder(name) for name in dataset.label_names()}
        kept = {n: at for n, at in folders.items() if dataset.store.exists(f"{at}/{cls.FILE}")}
        return {name: f"{dataset.location}/{at}" for name, at in kept.items()}

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> dict[str, Self]:
        """Leaves out, with a warning, any that cannot be opened."""
        found = {}
        for name, location in cls.locations_in(dataset).items():
            try:
                found[name] = cls(location)
            except DamageError as error:
                warnings.warn(str(error), stacklevel=2)
        return found

    @classmethod
    def label_files(cls, dataset: Dataset, shards: Collection[Shard]) -> dict[Shard, list[str]]:
        """Lists these shards' label files. A label set that uses any of them is listed whole."""
        if not shards:
            return {}
        found: dict[Shard, list[str]] = {}
        sets = cls.of_dataset(dataset)
        for name in dataset.label_names():
            folder = labels_folder(name)
            if name in sets:
                used = sets[name].source_shards()
                if touched := [shard for shard in shards if shard.file_name in used]:
                    found.setdefault(touched[0], []).extend(dataset.store.files_under(folder))
            else:
                for shard in dataset.shards(folder).keys() & shards:
                    found.setdefault(shard, []).append(f"{folder}/{shard.file_name}")
        return found

    @abstractmethod
    def planned(self) -> int:
        """Counts the positions that have been chosen, labelled or not."""

    @abstractmethod
    def counted_files(self) -> list[tuple[int, Entry]]:
        """Lists the files of labels, each with the number of positions that it holds."""

    @abstractmethod
    def source_shards(self) -> set[str]:
        """Names the files of games that the positions come from."""

    @abstractmethod
    def faults(self, checksums: Mapping[str, str | None]) -> Iterator[tuple[str, StorageError]]:
        """Checks each file. `checksums` are those of the dataset's sound shards, by file name."""

    @classmethod
    @abstractmethod
    def repair(cls, store: Store, bad_files: Collection[str]) -> dict[str, str]:
        """Sets bad files aside, rebuilds those that it can, and says what it did with each."""
