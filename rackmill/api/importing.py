"""`rackmill import`."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from cluster.placement import check_count
from engine.native import SIGNATURE
from engine.scrabble.words.lexicon import FilePath
from engine.scrabble.words.lexicon_files import load_lexicon
from rackmill.errors import RackmillError, user_errors
from rackmill.progress import Meter, StatusLine, Tally, say
from schemas.assets import asset_entries
from schemas.layout import Request, Shard
from schemas.manifest import IMPORTED, Manifest
from workers.games import numbered_games
from workers.scrabble.importing import Importer, missed_share
from workers.scrabble.matchup import MAX_SHARD_GAMES, open_dataset

_SAMPLE_BYTES = 1 << 20
_MOST_MISSED = 0.05


@dataclass(frozen=True, kw_only=True)
class Skipped:
    games: int
    examples: list[str]  # the first hundred, each with its file and line


@dataclass(frozen=True, kw_only=True)
class Imported:
    path: str
    games: int
    skipped: dict[str, Skipped]  # by cause


@user_errors()
def import_games(
    files: FilePath | Sequence[FilePath],
    out: FilePath,
    *,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    tiles: FilePath | None = None,
    shard_games: int = 10_000,
    progress: bool = False,
) -> Imported:
    """Make a dataset of the sound games in turn logs, GCG files, and folders of GCG files."""
    check_count("shard-games", shard_games, 1)
    shard_games = min(int(shard_games), MAX_SHARD_GAMES)
    words = load_lexicon(lexicon, leaves, tiles)
    sources = _distinct_files([files] if isinstance(files, str | os.PathLike) else files)
    paths, digest = list(sources.values()), hashlib.sha256("".join(sources).encode()).hexdigest()
    recipe = {IMPORTED: digest[:32], "files": len(paths), "shard_games": shard_games}
    manifest = Manifest(0, SIGNATURE, recipe, asset_entries(words.assets, words.identity))
    say(f"import: {words.describe()}", progress)

    importer, games = Importer(words, lexicon is not None, shard_games), 0
    with StatusLine("import", "reading", progress) as line:
        meter = Meter(line, Tally("bytes", max(sum(path.stat().st_size for path in paths), 1)))
        tables = importer.tables(paths, meter.advance)
        if (first := next(tables, None)) is None:
            causes = [f"{cause} ({where[0]})" for cause, where in importer.examples.items()]
            raise RackmillError(f"no game can be used: {'; '.join(causes) or 'there is none'}")
        if importer.has_logs and (share := missed_share(words, first)) > _MOST_MISSED:
            warnings.warn(
                f"in {share:.0%} of turns the same tiles could score more in {words.name}; unless "
                "sims, nets or people played these games, they are of a smaller lexicon",
                stacklevel=3,
            )
        dataset = open_dataset(out, manifest, words.assets)
        present = dataset.shards()
        for table in chain([first], tables):
            shard, games = Shard(games, games + len(table) - 1), games + len(table)
            if shard not in present:
                dataset.write_games(shard, numbered_games(manifest, shard, table))
    dataset.layout().ask_for(Request(games, shard_games))
    if importer.other_lexica:
        named = ", ".join(sorted(importer.other_lexica))
        warnings.warn(f"games that name {named} were checked in {words.name}", stacklevel=3)
    skipped = {
        cause: Skipped(games=count, examples=importer.examples[cause])
        for cause, count in importer.counts.most_common()
    }
    return Imported(path=dataset.location, games=games, skipped=skipped)


def _distinct_files(named: Sequence[FilePath]) -> dict[str, Path]:
    """By a hash of each file's size and ends, since reading a log twice would take too long."""
    files: dict[str, Path] = {}
    for given in map(Path, named):
        inside = sorted(p for p in given.rglob("*") if ".gcg" in p.name.lower() and p.is_file())
        if given.is_dir() and not inside:
            raise RackmillError(f"the folder {given} holds no .gcg file")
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
