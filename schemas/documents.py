"""The small JSON files of a store. Each carries the version of its format."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from engine.errors import DamageError, StorageError
from schemas.stores.store import Store

Document = TypeVar("Document")


def check_version(found: int, supported: int, what: str) -> None:
    if found > supported:
        raise StorageError(
            f"{what} has format version {found}, and this Rackmill reads up to {supported}; "
            "upgrade Rackmill"
        )


def encode_document(version: int, fields: Mapping[str, Any]) -> bytes:
    text = json.dumps({"format_version": version, **fields}, indent=2, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")  # JSON's own escape for a stray byte


def publish_document(store: Store, name: str, version: int, fields: Mapping[str, Any]) -> bool:
    return store.publish(name, encode_document(version, fields))


def read_document(
    store: Store,
    name: str,
    version: int,
    build: Callable[..., Document],
    cure: str = "restore it from a copy",
) -> Document:
    """Reads a JSON file and returns `build(**fields)`.

    `build` should raise TypeError or ValueError for wrong fields. That, or invalid JSON, becomes a
    DamageError whose message ends with the advice in `cure`.
    """
    path = f"{store.location}/{name}"
    try:
        fields = dict(json.loads(store.read(name)))
        check_version(fields.pop("format_version"), version, path)
        return build(**fields)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise DamageError(f"{path} is damaged ({error}); {cure}") from None
