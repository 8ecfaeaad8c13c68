"""Finds and reads the three files that --lexicon, --leaves and --tiles name."""

import hashlib
import os
import re
import warnings
from pathlib import Path

import numpy as np

from engine.cache import cache_folder, cached_block
from engine.errors import InputError, explained
from engine.files import Asset, FilePath
from engine.input_limits import LEAVES, LEXICON, TILES
from engine.scrabble.native import core
from engine.scrabble.words.lexicon import BUILTIN, BUILTIN_FOLDER, Lexicon, read_graph
from engine.scrabble.words.tiles import TileSet
from engine.scrabble.words.word_lists import read_word_list

TILE_SETS = tuple(sorted(path.stem for path in (BUILTIN_FOLDER / "tiles").glob("*.csv")))
LEXICON_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")

_SURELY_SORTED = 12  # real word lists hardly ever have this many adjacent letters all in order

# Woogles' lexica are named by a prefix and a year. Any other is taken for English.
_LANGUAGES = {
    "FRA": "french",
    "DISC": "catalan",
    "FILE": "spanish",
    "RD": "german",
    "DSW": "dutch",
    "OSPS": "polish",
    "NSF": "norwegian",
    "SLV": "slovene",
}


def fetched_folder() -> Path:
    return cache_folder() / "lexicons"


def read_tiles(tiles: FilePath) -> Asset:
    """Reads a tile set from a file, or a built-in set by name."""
    name = os.fspath(tiles)
    if Path(name).exists() or not name.isalpha():
        return Asset.read(name, TILES)
    if name.lower() not in TILE_SETS:
        raise InputError(f"{name} is neither a file nor one of {', '.join(TILE_SETS)}")
    return Asset.read(BUILTIN_FOLDER / "tiles" / f"{name.lower()}.csv", TILES)


def read_words(lexicon: FilePath, tiles: FilePath | None) -> dict[str, Asset]:
    """Reads the word graph, and its tile set if that is named or follows from the graph's name."""
    path = _find_lexicon(lexicon)
    prefix = re.match(r"[A-Z]+(?=\d)|", path.name)
    tiles = tiles or _LANGUAGES.get(prefix[0] if prefix else "")
    assets = {} if tiles is None else {"tiles": read_tiles(tiles)}
    file = Asset.read(path, LEXICON)
    if _is_word_list(file):
        file = Asset(f"{Path(file.name).stem}.kwg", _build(file, assets.get("tiles")))
    elif path.parent != BUILTIN_FOLDER:
        _refuse_alphagrams(file)
    return assets | {"lexicon": file}


def read_assets(
    lexicon: FilePath | None, leaves: FilePath | None = None, tiles: FilePath | None = None
) -> dict[str, Asset]:
    """Reads the files that the user named. Leaves default to the file beside the lexicon."""
    if lexicon is not None:
        assets = read_words(lexicon, tiles)
        leaves = leaves or _usual_leaves(_find_lexicon(lexicon), assets)
    else:
        assets = {} if tiles is None else {"tiles": read_tiles(tiles)}
    return assets if leaves is None else assets | {"leaves": read_leaves(leaves)}


def read_leaves(leaves: FilePath) -> Asset:
    return Asset.read(BUILTIN_FOLDER / "builtin.klv2" if leaves == BUILTIN else leaves, LEAVES)


def builtin_assets() -> dict[str, Asset]:
    return read_assets(BUILTIN) | {"tiles": english_tiles()}


def english_tiles() -> Asset:
    return Asset.read(BUILTIN_FOLDER / "tiles/english.csv", TILES)


def load_lexicon(
    lexicon: FilePath | None = None, leaves: FilePath | None = None, tiles: FilePath | None = None
) -> Lexicon:
    return Lexicon(builtin_assets() | read_assets(lexicon, leaves, tiles))


def parse_tiles(file: Asset | None) -> TileSet:
    name, data = file or english_tiles()
    with explained(f"{name} is not a usable tile set"):
        return TileSet.parse(data)


def _find_lexicon(lexicon: FilePath) -> Path:
    name = os.fspath(lexicon)
    if name == BUILTIN:
        return BUILTIN_FOLDER / "builtin.kwg"
    if Path(name).is_file() or not LEXICON_NAME.fullmatch(name):
        return Path(name)
    for fetched in fetched_folder().glob("*.kwg"):
        if fetched.stem.lower() == name.lower():
            return fetched
    raise InputError(f"there is no file {name}; for a lexicon, run rackmill lexicon fetch {name}")


def _is_word_list(file: Asset) -> bool:
    """Whether the file is text and not a KWG. No text starts like a KWG's first node."""
    starts_as_graph = len(file.data) > 8 and file.data[3] == 0 and file.data[2] & 0xC0 == 0x40
    is_utf16 = file.data[:2] in (b"\xff\xfe", b"\xfe\xff") or not any(file.data[1:16:2])
    return Path(file.name).suffix not in (".kwg", ".klv2") and (is_utf16 or not starts_as_graph)


def _refuse_alphagrams(file: Asset) -> None:
    """Raises if the graph holds alphagrams, as Woogles' .kad does. It would load without error."""
    codes = np.frombuffer(read_graph(file).words(), np.uint8).astype(np.int16)
    steps = np.diff(codes)[(codes[:-1] > 0) & (codes[1:] > 0)]
    if (steps >= 0).all() and (len(steps) >= _SURELY_SORTED or file.name.endswith(".kad")):
        raise InputError(
            f"{file.name} holds each word's letters in sorted order, and not the words; "
            f"use {Path(file.name).stem}.kwg, or a word list"
        )


def _build(word_list: Asset, tile_file: Asset | None) -> bytes:
    tiles = parse_tiles(tile_file)
    with explained(f"{word_list.name} is not a usable word list"):
        words = sorted(set(read_word_list(word_list.data, tiles, word_list.name)))
    name = f"words-{hashlib.sha256(bytes(1).join(words)).hexdigest()[:32]}.bin"
    return cached_block(
        name, lambda: np.frombuffer(core.build_graph(words, True), np.uint8)
    ).tobytes()


def _usual_leaves(path: Path, assets: dict[str, Asset]) -> FilePath:
    beside = path.with_name(f"{Path(path.name.removesuffix('.gz')).stem}.klv2")
    if beside.exists():
        return beside
    read_graph(assets["lexicon"])  # raises first if it is not a KWG, which is likelier
    is_english = parse_tiles(assets.get("tiles")).kinds == parse_tiles(None).kinds
    if path.suffix == ".kwg" or not is_english:
        raise InputError(
            f"there is no {beside.name} beside {path}; name one with --leaves, or make one with "
            "rackmill leaves fit"
        )
    warnings.warn(f"{path.name} has no {beside.name}, so the built-in leaves serve", stacklevel=2)
    return BUILTIN
