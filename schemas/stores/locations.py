"""Opens the store that a user names: a folder or `s3://bucket/prefix`."""

import os
import re
from pathlib import Path

from engine.errors import StorageError
from engine.extras import require_extra
from schemas.stores.folder_store import FolderStore
from schemas.stores.store import Store

Location = str | os.PathLike[str]


def is_remote(location: Location) -> bool:
    return os.fspath(location).lower().startswith("s3:/")  # pathlib drops the second slash


def open_store(location: Location) -> Store:
    text = os.fspath(location)
    if is_remote(text):
        require_extra("cluster", "boto3")
        from schemas.stores.s3_store import S3Store  # boto3 takes a while to import

        return S3Store(text[len("s3:") :].lstrip("/"))
    if scheme := re.match(r"\w+://", text):
        raise StorageError(
            f"{scheme[0]} is not supported; name a folder, or s3://BUCKET/PREFIX with "
            "AWS_ENDPOINT_URL set for a store other than Amazon's"
        )
    return FolderStore(text)


def open_parent(file: Location) -> tuple[Store, str]:
    """Returns the store that holds a file, and the file's name in it."""
    if is_remote(file) or "://" in os.fspath(file):
        folder, _, name = os.fspath(file).rstrip("/").rpartition("/")
        return open_store(folder), name
    return open_store(Path(file).parent), Path(file).name
