"""The interface to file storage. Files are written atomically, and most never change."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from engine.errors import RackmillError, StorageError

SET_ASIDE = "set-aside"


class Entry(NamedTuple):
    size: int
    modified: float  # seconds since the epoch
    is_folder: bool = False


class Store(ABC):
    """A folder or an S3 prefix. File names are relative, with `/` between their parts."""

    location: str  # an absolute path or an s3:// URL

    @abstractmethod
    def exists(self, name: str) -> bool: ...

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    @abstractmethod
    def read_end(self, name: str, count: int) -> bytes: ...

    @abstractmethod
    def entries(self, folder: str = "") -> dict[str, Entry]:
        """Lists a folder's entries by name, without hidden ones. A missing folder is empty."""

    @abstractmethod
    def publish(self, name: str, data: bytes) -> bool:
        """Writes a file unless it exists, and returns whether this call wrote it."""

    @abstractmethod
    def replace(self, name: str, data: bytes) -> None:
        """Overwrites a file atomically. It is for files that change, such as summaries."""

    @abstractmethod
    def delete(self, name: str) -> None: ...

    def publish_blindly(self, name: str, data: bytes) -> bool:
        """Like `publish`, but leaves it to the store itself to refuse a file that exists."""
        return self.publish(name, data)

    def check_never_overwrites(self) -> None:
        """Writes a hidden file twice, and raises unless the store refuses the second write."""
        name = f".{secrets.token_hex(8)}.probe"
        self.publish_blindly(name, b"first")
        was_overwritten = self.publish_blindly(name, b"second")
        with suppress(StorageError):  # a job may lack permission to delete
            self.delete(name)
        if was_overwritten:
            raise self._cannot_protect_files()

    def _cannot_protect_files(self) -> RackmillError:
        return RackmillError(
            f"{self.location} has no conditional writes (If-None-Match), so a file could be "
            "overwritten; use a folder or a store that has them, and copy any unfinished job there"
        )

    def folders(self, folder: str) -> list[str]:
        return [name for name, entry in self.entries(folder).items() if entry.is_folder]

    def files_under(self, folder: str) -> list[str]:
        files = []
        for name, entry in self.entries(folder).items():
            path = f"{folder}/{name}".removeprefix("/")
            files += self.files_under(path) if entry.is_folder else [path]
        return files

    def files_in_use(self) -> list[str]:
        return [file for file in self.files_under("") if not file.startswith(f"{SET_ASIDE}/")]

    def set_aside(self, files: Iterable[str]) -> dict[str, str]:
        """Moves files under `set-aside/`, and returns their new names. It is safe to kill."""
        batch = f"{SET_ASIDE}/{secrets.token_hex(4)}"
        moved = {file: f"{batch}/{file}" for file in files}
        for file, new_name in moved.items():
            self.publish(new_name, self.read(file))
        for file in moved:
            self.delete(file)
        return moved

    def publish_new(self, name: str, data: bytes) -> None:
        """Writes a file, and raises if it already exists with different contents."""
        if not self.publish(name, data) and self.read(name) != data:
            raise StorageError(
                f"{self.location}/{name} exists and holds something else; delete it, or choose "
                "another name"
            )


def moved_aside(store: Store, files: Iterable[str]) -> dict[str, str]:
    """Sets aside the files that exist, and returns a phrase for each for a repair's report."""
    moved = store.set_aside(filter(store.exists, files))
    return {file: f"was moved to {name}" for file, name in moved.items()}
