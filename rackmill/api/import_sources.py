"""Identifies an import by its files' hashes and the version of the rules for parsing them."""

import hashlib
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from engine.errors import RackmillError
from rackmill.game_parts import Importer
from schemas.dataset import Dataset, GameFormat
from schemas.layout import Shard
from schemas.manifest import IMPORTED, Manifest

READING_RULES = 3  # increment it whenever any file would parse to different rows
_RULES = "reading_rules"  # the setting that holds it
_END_BYTES = 1 << 20


class Source(NamedTuple):
    path: Path
    content_hash: str
    ends_hash: str  # of its size and first and last MiB; older datasets and nets have only this


def distinct_sources(paths: Sequence[Path]) -> list[Source]:
    sources: dict[str, Source] = {}
    for source in map(_hashed, paths):
        if (first := sources.setdefault(source.content_hash, source)) is not source:
            warnings.warn(f"{source.path} is a copy of {first.path}, and is left out", stacklevel=5)
    if not sources:
        raise RackmillError("name at least one file")
    return list(sources.values())


def _hashed(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            start, size = file.read(_END_BYTES), file.seek(0, os.SEEK_END)
            file.seek(max(size - _END_BYTES, 0))
            ends = hashlib.sha256(b"%d" % size + start + file.read())
            file.seek(0)
            return Source(path, hashlib.file_digest(file, "sha256").hexdigest(), ends.hexdigest())
    except OSError as error:
        raise RackmillError(f"cannot read {path}: {error.strerror or error}") from None


def import_settings(sources: Sequence[Source]) -> dict[str, Any]:
    return _naming(each.content_hash for each in sources) | {_RULES: READING_RULES}


def _naming(hashes: Iterable[str]) -> dict[str, Any]:
    distinct = dict.fromkeys(hashes)
    digest = hashlib.sha256("".join(distinct).encode()).hexdigest()
    return {IMPORTED: digest[:32], "files": len(distinct)}


def is_older_import(dataset: Dataset, wanted: Manifest, sources: Sequence[Source]) -> bool:
    """Says whether other reading rules made the dataset. Raises if files or options differ."""
    stored, settings = dataset.manifest.settings, dict(wanted.settings)
    if _RULES in stored:
        settings[_RULES] = stored[_RULES]
    else:
        del settings[_RULES]
        settings |= _naming(each.ends_hash for each in sources)
    dataset.check_same(replace(wanted, settings=settings))
    return not is_by_todays_rules(dataset.manifest)


def is_by_todays_rules(manifest: Manifest) -> bool:
    return manifest.settings.get(_RULES) == READING_RULES


def has_games_of(
    dataset: Dataset, game_format: GameFormat, importer: Importer, files: Sequence[Path]
) -> bool:
    """Reads the files from their start, and says whether every stored shard comes out the same."""
    comparer = _Comparer(dataset, game_format)
    with suppress(_StopReadingError):
        importer.read(files, lambda _: None, comparer)
    return comparer.agrees()


class _StopReadingError(Exception):
    pass


class _Comparer:
    """A ShardKeeper that compares each shard with the stored one, and writes nothing."""

    def __init__(self, dataset: Dataset, game_format: GameFormat) -> None:
        self._dataset, self._format = dataset, game_format
        self._unmatched, self._goal = set(dataset.shards()), dataset.layout().goal
        self._games = 0

    def agrees(self) -> bool:
        return not self._unmatched and self._goal in (0, self._games)

    def skip_kept(self) -> None:
        return None

    def keep(self, games: pa.Table, place: Mapping[str, Any] | None = None) -> None:
        shard = Shard(self._games, self._games + len(games) - 1)
        self._games += len(games)
        if shard in self._unmatched:
            if not self._dataset.holds(self._format, shard, games):
                raise _StopReadingError
            self._unmatched.remove(shard)
        if not (self._unmatched or self._goal):  # the rest was never imported
            raise _StopReadingError
