"""`rackmill import`."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from engine.errors import RackmillError
from engine.files import FilePath
from rackmill.options import ImportOptions
from rackmill.progress import Meter, StatusLine, Tally, say
from rackmill.registry import DEFAULT_GAME
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.layout import Request, Shard
from schemas.limits import MAX_SHARD_GAMES
from schemas.manifest import IMPORTED

_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Skipped:
    games: int
    examples: list[str]  # the first hundred, each with its file and line


@dataclass(frozen=True, kw_only=True)
class Imported:
    path: str
    games: int
    skipped: dict[str, Skipped]  # by cause


@takes(ImportOptions)
def import_games(options: ImportOptions) -> Imported:
    """Make a dataset of the valid games in turn logs, GCG files, and folders of GCG files."""
    game, shard_games = DEFAULT_GAME, min(options.shard_games, MAX_SHARD_GAMES)
    setup, importer = game.set_up_import(options, shard_games)
    named = [options.files] if isinstance(options.files, str | os.PathLike) else options.files
    sources = _distinct_files(named, importer.folder_suffix)
    paths, digest = list(sources.values()), hashlib.sha256("".join(sources).encode()).hexdigest()
    settings = {IMPORTED: digest[:32], "files": len(paths), "shard_games": shard_games}
    manifest, games = replace(setup, settings=settings).manifest(seed=0), 0
    say(f"import: {setup.description}", options.progress)

    with StatusLine("import", "reading", options.progress) as line:
        meter = Meter(line, Tally("bytes", max(sum(path.stat().st_size for path in paths), 1)))
        tables = importer.tables(paths, meter.advance)
        if (first := next(tables, None)) is None:
            causes = [f"{cause} ({where[0]})" for cause, where in importer.examples.items()]
            raise RackmillError(f"no game can be used: {'; '.join(causes) or 'there is none'}")
        dataset = Dataset.open_for(options.out, manifest, setup.assets)
        present = dataset.shards()
        for table in chain([first], tables):
            shard, games = Shard(games, games + len(table) - 1), games + len(table)
            if shard not in present:
                dataset.write_games(
                    game.format, shard, game.format.numbered(manifest, shard, table)
                )
    dataset.layout().ask_for(Request(games, shard_games))
    skipped = {
        cause: Skipped(games=count, examples=importer.examples[cause])
        for cause, count in importer.counts.most_common()
    }
    return Imported(path=dataset.location, games=games, skipped=skipped)


def _distinct_files(named: Sequence[FilePath], suffix: str) -> dict[str, Path]:
    """Drops duplicate files, by a hash of their size and ends. Hashing a whole log is too slow."""
    files: dict[str, Path] = {}
    for given in map(Path, named):
        inside = sorted(p for p in given.rglob("*") if suffix in p.name.lower() and p.is_file())
        if given.is_dir() and not inside:
            raise RackmillError(f"the folder {given} holds no {suffix} file")
        for path in inside or [given]:
            try:
                with path.open("rb") as file:
                    start, size = file.read(_SAMPLE_BYTES), file.seek(0, os.SEEK_END)
                    file.seek(max(size - _SAMPLE_BYTES, 0))
                    key = hashlib.sha256(b"%d" % size + start + file.read()).hexdigest()
            except OSError as error:
                raise RackmillError(f"cannot read {path}: {error.strerror or error}") from None
            if files.setdefault(key, path) is not path:
                warnings.warn(f"{path} is a copy of {files[key]}, and is left out", stacklevel=4)
    if not files:
        raise RackmillError("name at least one file")
    return files
