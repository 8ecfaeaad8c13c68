"""Chooses a job's lexicon, leaves and tiles, including any that the user did not name."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from engine.errors import InputError, RackmillError
from engine.files import Asset, FilePath
from engine.scrabble.words.lexicon import BUILTIN, LEXICON_ROLES, Lexicon
from engine.scrabble.words.lexicon_files import builtin_assets, fetched_folder, read_assets
from schemas.dataset import Dataset
from schemas.folder import ShardFolder
from schemas.scrabble.games import open_games
from schemas.stores.locations import is_remote
from workers.scrabble.nets import trained_assets

# Each role's file name and identity, as a net or a manifest records them.
Wanted = Mapping[str, Mapping[str, str]]


def choose_lexicon(
    lexicon: FilePath | None,
    leaves: FilePath | None,
    tiles: FilePath | None,
    folder: ShardFolder | None = None,
    nets: Sequence[str] = (),
) -> Lexicon:
    """Loads the named files. Others come from `folder`, else the `nets`, else the built-in set."""
    is_folder = lexicon and lexicon != BUILTIN and (is_remote(lexicon) or Path(lexicon).is_dir())
    if lexicon and is_folder and Dataset.find(lexicon):
        return Lexicon(_kept(open_games(lexicon), {}) | read_assets(None, leaves, tiles))
    named = read_assets(lexicon, leaves, tiles)
    if folder:
        return Lexicon(_kept(folder, named) | named)
    return Lexicon(builtin_assets() | (_of_nets(nets) if lexicon is None else {}) | named)


def find_by_name(name: str) -> Path | None:
    """Finds a lexicon by name, in the cache or under the working directory, for --lexicon."""
    return next((_dataset_of(file) or file for file in _graphs(name, [Path()])), None)


def _kept(folder: ShardFolder, named: Mapping[str, Asset]) -> dict[str, Asset]:
    entries, assets = folder.manifest.assets, {}
    for role in (role for role in LEXICON_ROLES if role not in named):
        if folder.store.exists(entries[role].file):
            assets[role] = folder.read_asset(role)
        elif entries[role].name == builtin_assets()[role].name:
            assets[role] = builtin_assets()[role]
        elif found := _find({r: vars(entries[r]) for r in LEXICON_ROLES}, [Path()]):
            # An older match keeps no copies, and a job that died may not have made them all.
            assets[role] = found[role]
        else:
            raise InputError(
                f"{folder.location} lacks {entries[role].file}; add --{role} {entries[role].name}"
            )
    return assets


def _of_nets(nets: Sequence[str]) -> dict[str, Asset]:
    for net in nets:
        wanted = trained_assets(net)
        if wanted.keys() >= set(LEXICON_ROLES) and wanted["lexicon"]["name"] != f"{BUILTIN}.kwg":
            if found := _find(wanted, [Path(net).expanduser().parent, Path()]):
                return found
            words, leaves = (wanted[role]["name"] for role in ("lexicon", "leaves"))
            raise InputError(
                f"{net} was trained in {words} with {leaves}, which are not here; say where with "
                "--lexicon and --leaves, or add --any-lexicon to play in another"
            )
    return {}


def _find(wanted: Wanted, folders: Sequence[Path]) -> dict[str, Asset] | None:
    identities = {role: wanted[role]["identity"] for role in LEXICON_ROLES}
    for file in _graphs(Path(wanted["lexicon"]["name"]).stem, folders):
        with suppress(RackmillError):  # skip files that cannot be loaded
            found = choose_lexicon(_dataset_of(file) or file, None, None)
            if found.identity == identities:
                return found.assets
    return None


def _graphs(name: str, folders: Sequence[Path]) -> Iterator[Path]:
    """Yields the word graphs of this name in the folders, in their datasets, or in the cache."""
    file = f"{glob.escape(Path(name).name)}.kwg"
    for folder in folders:
        for below in ("", "*/", "*/assets/", "*/*/assets/", "*/base/games/assets/"):
            yield from sorted(folder.glob(below + file))
    yield from fetched_folder().glob(file)


def _dataset_of(graph: Path) -> Path | None:
    folder = graph.parent.parent
    return folder if (folder / Dataset.FILE).exists() and graph.parent.name == "assets" else None
