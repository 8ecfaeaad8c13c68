"""Labels of chosen positions, such as a sim's, which keep a folder and a manifest of their own."""

from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import Self

from engine.errors import StorageError
from schemas.dataset import Dataset, labels_folder
from schemas.folder import ShardFolder
from schemas.layout import Shard
from schemas.stores.store import Entry


class LabelSet(ShardFolder):
    """Its shards are ranges of positions, which are numbered across the shards of games."""

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> dict[str, Self]:
        names = dataset.label_names()
        found = {name: cls.find(f"{dataset.location}/{labels_folder(name)}") for name in names}
        return {name: folder for name, folder in found.items() if folder}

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
