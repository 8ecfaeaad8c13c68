"""Labels of chosen positions, such as a sim's, which keep a folder and a manifest of their own."""

import warnings
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from typing import ClassVar, Self

from engine.errors import DamageError, StorageError
from schemas.dataset import Dataset, labels_folder
from schemas.folder import REPAIR, ShardFolder, repair_advice
from schemas.layout import Shard
from schemas.stores.locations import Location, open_store
from schemas.stores.store import Entry, Store


class LabelSet(ShardFolder):
    """A folder of labels. Each shard is a range of position numbers, not of game numbers."""

    FILE_CURE = REPAIR
    FIRST_PLAN: ClassVar[str]  # the file that identifies a label set if its manifest is lost

    @classmethod
    def lies_in(cls, store: Store) -> bool:
        return store.exists(cls.FILE) or store.exists(cls.FIRST_PLAN)

    @classmethod
    def find(cls, location: Location) -> Self | None:
        store = open_store(location)
        if store.exists(cls.FIRST_PLAN) and not store.exists(cls.FILE):
            raise DamageError(
                f"{store.location}/{cls.FILE} is missing; {repair_advice(store.location)}"
            )
        return super().find(location)

    @classmethod
    def locations_in(cls, dataset: Dataset) -> dict[str, str]:
        places = {
            name: f"{dataset.location}/{labels_folder(name)}" for name in dataset.label_names()
        }
        return {name: place for name, place in places.items() if cls.lies_in(open_store(place))}

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> dict[str, Self]:
        """Opens the dataset's label sets, by name. Damaged ones are skipped with a warning."""
        found = {}
        for name, location in cls.locations_in(dataset).items():
            try:
                if folder := cls.find(location):
                    found[name] = folder
            except DamageError as error:
                warnings.warn(str(error), stacklevel=2)
        return found

    @classmethod
    def label_files(cls, dataset: Dataset, shards: Collection[Shard]) -> dict[Shard, list[str]]:
        """Maps these shards to their label files.

        All the files of a label set are listed under the first of these shards that it uses.
        """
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
        """Yields each bad file and its error. `checksums` maps intact game shards to theirs."""

    @classmethod
    @abstractmethod
    def repair(cls, store: Store, bad_files: Collection[str]) -> dict[str, str]:
        """Sets bad files aside, rebuilds those that it can, and says what it did with each."""
