"""A folder of files that are published whole, only if absent, and never changed."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from schemas.errors import StorageError

_CURES = {
    errno.ENOSPC: "free some space and run the same command again",
    errno.EDQUOT: "free some space and run the same command again",
}
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


class Store:
    """Names are relative, with `/` between their parts."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        if "://" in os.fspath(location):
            raise StorageError(f"{location} is not a folder; only folders are supported")
        self._root = Path(location).expanduser().absolute()

    @property
    def location(self) -> str:
        """Opens this store from any working directory."""
        return str(self._root)

    def exists(self, name: str) -> bool:
        with self._reporting("read", name):
            return (self._root / name).exists()

    def read(self, name: str) -> bytes:
        with self._reporting("read", name):
            return (self._root / name).read_bytes()

    def read_end(self, name: str, count: int) -> bytes:
        with self._reporting("read", name), (self._root / name).open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - count, 0))
            return file.read()

    def folders(self, folder: str) -> list[str]:
        return [name for name in self.sizes(folder) if (self._root / folder / name).is_dir()]

    def sizes(self, folder: str = "") -> dict[str, int]:
        """The bytes of each entry of a folder, by name, in order. Hidden entries are left out."""
        if not self.exists(folder):
            return {}
        with self._reporting("list", folder), os.scandir(self._root / folder) as entries:
            visible = (entry for entry in entries if not entry.name.startswith("."))
            return dict(sorted((entry.name, entry.stat().st_size) for entry in visible))

    def publish(self, name: str, data: bytes) -> bool:
        """Write a file unless it exists, and say whether this call wrote it."""
        path = self._root / name
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        with self._reporting("write", name):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                return _link_if_absent(partial, path)
            finally:
                partial.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        with self._reporting("delete", name):
            (self._root / name).unlink(missing_ok=True)

    def check_unused(self, marker: str, kind: str) -> None:
        """Refuse a folder that holds files, unless `marker` shows that they are ours."""
        # A lost+found shows only that the folder is a disk of its own.
        others = self.sizes().keys() - {"lost+found"}
        if others and marker not in others:
            raise StorageError(
                f"{self.location} holds other files and is not a {kind}; choose a new folder"
            )

    @contextmanager
    def _reporting(self, action: str, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cure = f"; {_CURES[error.errno]}" if error.errno in _CURES else ""
            path = self._root / name
            raise StorageError(f"cannot {action} {path}: {error.strerror}{cure}") from None


def _link_if_absent(partial: Path, path: Path) -> bool:
    try:
        path.hardlink_to(partial)
    except FileExistsError:
        return False
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        # Without hard links, two writers may both win; each still leaves a whole file.
        if path.exists():
            return False
        partial.rename(path)
    return True
