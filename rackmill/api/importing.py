"""`rackmill import`."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from engine.errors import RackmillError
from rackmill.game import Importer
from rackmill.options import ImportOptions
from rackmill.progress import Meter, StatusLine, Tally, say
from rackmill.registry import DEFAULT_GAME
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.layout import Request, Shard
from schemas.limits import MAX_SHARD_GAMES
from schemas.manifest import FOR_ANALYSIS, IMPORTED
from schemas.parquet import checksum
from workers.import_tally import NO_GAME, ImportTally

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
    # The games that were kept in spite of a slip in their record, by the kind of slip.
    mended: dict[str, Skipped] = field(default_factory=dict)


@takes(ImportOptions)
def import_games(options: ImportOptions) -> Imported:
    """Make a dataset of the valid games in turn logs, GCG files, and folders of them."""
    game, shard_games = DEFAULT_GAME, min(options.shard_games, MAX_SHARD_GAMES)
    setup, importer = game.set_up_import(options, shard_games, Dataset.find(options.out))
    named = [options.files] if isinstance(options.files, str | os.PathLike) else options.files
    sources = _distinct_files([path for each in named for path in _files_in(Path(each), importer)])
    paths, digest = list(sources.values()), hashlib.sha256("".join(sources).encode()).hexdigest()
    settings = {IMPORTED: digest[:32], "files": len(paths), "shard_games": shard_games}
    settings |= {FOR_ANALYSIS: True} if options.for_analysis else {}
    manifest, games = replace(setup, settings=settings).manifest(seed=0), 0
    say(f"import: {setup.description}", options.progress)

    with StatusLine("import", "reading", options.progress) as line:
        meter = Meter(line, Tally("bytes", max(sum(path.stat().st_size for path in paths), 1)))
        tables = importer.tables(paths, meter.advance)
        if (first := next(tables, None)) is None:
            causes = [f"{cause} ({where[0]})" for cause, where in importer.skipped.examples.items()]
            raise RackmillError(f"no game can be used: {'; '.join(causes) or 'there is none'}")
        dataset = Dataset.open_for(options.out, manifest, setup.assets)
        present = dataset.shards()
        for table in chain([first], tables):
            shard, games = Shard(games, games + len(table) - 1), games + len(table)
            rows = game.format.numbered(manifest, shard, table)
            if not any(old.first <= shard.last and shard.first <= old.last for old in present):
                dataset.write_games(game.format, shard, rows)
            elif shard not in present or dataset.read_notes(game.format, shard)[
                "checksum"
            ] != checksum(rows):
                return _left_as_it_is(dataset)
    dataset.layout().ask_for(Request(games, shard_games))
    skipped, mended = _by_cause(importer.skipped), _by_cause(importer.mended)
    return Imported(path=dataset.location, games=games, skipped=skipped, mended=mended)


def _left_as_it_is(dataset: Dataset) -> Imported:
    """An earlier release may have left out games that this one keeps, which moves all the rest."""
    layout = dataset.layout()
    cause = f"{dataset.location} was imported by rules that kept other games"
    if not layout.goal or set(layout.shards(layout.goal)) != set(dataset.shards()):
        raise RackmillError(f"{cause}, and cannot be finished; choose another --out")
    warnings.warn(f"{cause}, and is left as it is; choose another --out for today's", stacklevel=4)
    return Imported(path=dataset.location, games=layout.goal, skipped={})


def _by_cause(tally: ImportTally) -> dict[str, Skipped]:
    return {
        cause: Skipped(games=count, examples=tally.examples[cause])
        for cause, count in tally.counts.most_common()
    }


def _files_in(given: Path, importer: Importer) -> list[Path]:
    if not given.is_dir():
        return [given]
    files = []
    for path in sorted(filter(Path.is_file, given.rglob("*"))):
        if importer.recognizes(path):
            files.append(path)
        elif not any(part.startswith(".") for part in path.relative_to(given).parts):
            importer.skipped.add(NO_GAME, str(path))
    if not files:
        raise RackmillError(f"the folder {given} holds no file of games")
    return files


def _distinct_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Drops duplicate files, by a hash of their size and ends. Hashing a whole log is too slow."""
    files: dict[str, Path] = {}
    for path in paths:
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
