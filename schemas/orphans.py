"""Finds the labels of given shards, and moves files out of a dataset's way without losing them."""

import secrets
from collections.abc import Collection, Iterable

from schemas.dataset import Dataset, labels_folder
from schemas.layout import Shard
from schemas.scrabble.sims import SimFolder
from schemas.stores.store import Store

SET_ASIDE_FOLDER = "set-aside"


def labels_of(dataset: Dataset, shards: Collection[Shard]) -> dict[Shard, list[str]]:
    """Their files. A sim's positions are numbered across shards, so all of a set's files count."""
    if not shards:
        return {}
    found: dict[Shard, list[str]] = {}
    sims = SimFolder.of_dataset(dataset)
    for name in dataset.label_names():
        folder = labels_folder(name)
        if name in sims:
            used = {file for block in sims[name].blocks() for file in block.games}
            if touched := [shard for shard in shards if shard.file_name in used]:
                found.setdefault(touched[0], []).extend(files_under(dataset.store, folder))
        else:
            for shard in dataset.shards(folder).keys() & shards:
                found.setdefault(shard, []).append(f"{folder}/{shard.file_name}")
    return found


def files_under(store: Store, folder: str) -> list[str]:
    files = []
    for name, entry in store.entries(folder).items():
        path = f"{folder}/{name}"
        files += files_under(store, path) if entry.is_folder else [path]
    return files


def set_aside(store: Store, files: Iterable[str]) -> dict[str, str]:
    """Returns each file's new name. All are copied before any is deleted."""
    batch = f"{SET_ASIDE_FOLDER}/{secrets.token_hex(4)}"
    moved = {file: f"{batch}/{file}" for file in files}
    for file, new_name in moved.items():
        store.publish(new_name, store.read(file))
    for file in moved:
        store.delete(file)
    return moved
