"""`verify`'s checks and repairs of requests, assets, matches, tournaments and sim labels."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from engine.errors import DamageError, StorageError
from rackmill.api.shard_checks import Problems, reason
from rackmill.registry import game_of
from schemas.folder import ShardFolder
from schemas.label_sets import LabelSet
from schemas.layout import Shard, rebuild_layout
from schemas.matches import LUCK_FOLDER, LuckFolder, MatchFolder
from schemas.stores.locations import open_store
from schemas.stores.store import moved_aside
from schemas.tournaments import TournamentFolder, pairings_of

REQUESTS = "requests"


class Checked(NamedTuple):
    problems: Problems  # after a repair, those that remain
    repairs: dict[str, str]


def check_requests(folder: ShardFolder, repair: bool) -> Checked:
    shards = list(folder.shards())
    try:
        extent = folder.layout().extent
        # An import writes its request last.
        if all(shard.first < extent for shard in shards) or folder.manifest.is_imported:
            return Checked({}, {})
        problem = f"lacks a file; {folder.cure}"
    except DamageError as error:
        problem = f"has a bad file: {str(error).removeprefix(f'{folder.location}/')}"
    if not repair:
        return Checked({REQUESTS: problem}, {})
    rebuild_layout(folder.store, shards)
    return Checked({}, {REQUESTS: "was made again from the names of the shards"})


def check_match(folder: MatchFolder, repair: bool) -> Checked:
    problems, repairs = check_requests(folder, repair)
    problems |= damaged_assets(folder)
    read = partial(folder.read_results, game_of(folder).results.results_format)
    bad_results = _unreadable(folder, folder.SHARDS, folder.shards(), read)
    try:
        if luck := folder.luck():
            bad_results |= _unreadable(folder, LUCK_FOLDER, luck.shards(), luck.read)
            problems |= {f"{LUCK_FOLDER}/{file}": why for file, why in damaged_assets(luck).items()}
    except DamageError as error:
        file = f"{LUCK_FOLDER}/{LuckFolder.FILE}"
        problems[file] = reason(folder.location, file, error)
    if repair:
        repairs |= moved_aside(folder.store, bad_results)
    else:
        problems |= bad_results
    if REQUESTS not in problems:
        layout, present = folder.layout(), folder.shards()
        cure = f"is missing; rackmill match --out {shlex.quote(folder.location)} will play it"
        missing = (shard for shard in layout.shards(layout.goal) if shard not in present)
        problems |= {f"{folder.SHARDS}/{shard.file_name}": cure for shard in missing}
    return Checked(problems, repairs)


def _unreadable(
    folder: MatchFolder, subfolder: str, shards: Iterable[Shard], read: Callable[[Shard], object]
) -> Problems:
    problems = {}
    for shard in shards:
        try:
            read(shard)
        except StorageError as error:
            file = f"{subfolder}/{shard.file_name}"
            problems[file] = reason(folder.location, file, error)
    return problems


def check_tournament(folder: TournamentFolder, repair: bool) -> Checked:
    checked, begun = Checked({}, {}), folder.matches()
    for pairing in pairings_of(folder.players):
        if pairing not in begun:
            cure = f"rackmill tournament --out {shlex.quote(folder.location)} will play it"
            checked.problems[pairing.folder] = f"is missing; {cure}"
            continue
        for whole, part in zip(checked, check_match(begun[pairing], repair), strict=True):
            whole |= {f"{pairing.folder}/{file}": text for file, text in part.items()}
    return checked


def damaged_assets(folder: ShardFolder) -> Problems:
    problems = {}
    for role, entry in folder.manifest.assets.items():
        try:
            if folder.store.exists(entry.file):
                folder.read_asset(role)
        except StorageError as error:
            problems[entry.file] = reason(folder.location, entry.file, error)
    return problems


def check_label_set(
    kind: type[LabelSet], location: str, checksums: Mapping[str, str | None], repair: bool
) -> Checked:
    """Checks, and optionally repairs, a label set. `checksums` maps intact shards to theirs."""
    problems, repairs = _label_problems(kind, location, checksums), dict[str, str]()
    # Two passes, since the other files can be checked only once the manifest is repaired.
    for _ in range(2):
        if repair and problems:
            repairs |= kind.repair(open_store(location), problems)
            problems = _label_problems(kind, location, checksums)
    if kind.FILE not in problems and (folder := kind.find(location)):
        problems |= damaged_assets(folder)
    return Checked(problems, repairs)


def _label_problems(
    kind: type[LabelSet], location: str, checksums: Mapping[str, str | None]
) -> Problems:
    try:
        folder = kind.find(location)
    except DamageError as error:
        return {kind.FILE: reason(location, kind.FILE, error)}
    faults = folder.faults(checksums) if folder else ()
    return {file: reason(location, file, fault) for file, fault in faults}
