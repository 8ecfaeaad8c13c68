"""The copies of its lexicon and tables that a dataset or a set of labels carries."""

import hashlib
from collections.abc import Mapping
from pathlib import PurePath

from schemas.errors import StorageError
from schemas.manifest import AssetEntry, Manifest
from schemas.stores.store import Store

# By role, a file's original name and its bytes.
Assets = Mapping[str, tuple[str, bytes]]

_FILE_NAMES = {
    "lexicon": "{}.kwg",
    "leaves": "{}.klv2",
    "tiles": "{}.csv",
    "opponent_leaves": "opponent/{}.klv2",
    "win_table": "wins/{}.csv",
}


def asset_entries(assets: Assets, identities: Mapping[str, str]) -> dict[str, AssetEntry]:
    return {
        role: AssetEntry(
            name=name,
            file=f"assets/{_FILE_NAMES[role].format(PurePath(name).stem)}",
            sha256=hashlib.sha256(data).hexdigest(),
            identity=identities[role],
        )
        for role, (name, data) in assets.items()
    }


def publish_assets(store: Store, manifest: Manifest, assets: Assets) -> None:
    for role, entry in manifest.assets.items():
        if not store.exists(entry.file):
            store.publish(entry.file, assets[role][1])


def read_asset(store: Store, entry: AssetEntry) -> bytes:
    data = store.read(entry.file)
    if hashlib.sha256(data).hexdigest() != entry.sha256:
        raise StorageError(
            f"{store.location}/{entry.file} is damaged; replace it with a copy of {entry.name}"
        )
    return data


def read_assets(store: Store, manifest: Manifest) -> dict[str, tuple[str, bytes]]:
    return {role: (entry.name, read_asset(store, entry)) for role, entry in manifest.assets.items()}
