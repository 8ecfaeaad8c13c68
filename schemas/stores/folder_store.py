"""A store in a folder."""

import errno
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.errors import StorageError
from schemas.stores.store import Entry, Store

_CURES = {
    errno.ENOSPC: "free some space and run the same command again",
    errno.EDQUOT: "free some space and run the same command again",
}
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


class FolderStore(Store):
    def __init__(self, location: str) -> None:
        self._root = Path(location).expanduser().absolute()
        self.location = str(self._root)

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

    def entries(self, folder: str = "") -> dict[str, Entry]:
        found = {}
        if self.exists(folder):
            with self._reporting("list", folder), os.scandir(self._root / folder) as listed:
                for item in listed:
                    with suppress(FileNotFoundError):  # deleted since it was listed
                        facts = item.stat()
                        found[item.name] = Entry(facts.st_size, facts.st_mtime, item.is_dir())
        return {name: found[name] for name in sorted(found) if not name.startswith(".")}

    def publish(self, name: str, data: bytes) -> bool:
        return self._write(name, data, _link_if_absent)

    def replace(self, name: str, data: bytes) -> None:
        self._write(name, data, Path.replace)

    def _write(self, name: str, data: bytes, put_in_place: Callable[[Path, Path], object]) -> bool:
        path = self._root / name
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        with self._reporting("write", name):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("xb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                return bool(put_in_place(partial, path))
            finally:
                partial.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        with self._reporting("delete", name):
            (self._root / name).unlink(missing_ok=True)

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
