"""A word list with its leave values and tile set: everything that a game is played with."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from engine.cache import cached_block
from engine.errors import explained
from engine.files import Asset
from engine.scrabble.native import core
from engine.scrabble.words.leave_tables import TABLE_SUFFIXES, klv2_from_table
from engine.scrabble.words.tiles import TileSet

BUILTIN = "builtin"
BUILTIN_FOLDER = Path(__file__).parents[1] / "builtin"

LEXICON_ROLES = ("lexicon", "leaves", "tiles")


class Lexicon:
    def __init__(self, assets: Mapping[str, tuple[str, bytes]]) -> None:
        """`assets` has a file's name and bytes for each of `lexicon`, `leaves` and `tiles`."""
        words, leaves, tiles = (Asset(*assets[role]) for role in LEXICON_ROLES)
        self._graph = read_graph(words)
        with explained(f"{tiles.name} is not a usable tile set"):
            self.tiles = TileSet.parse(tiles.data)
        if (path := Path(leaves.name)).suffix.lower() in TABLE_SUFFIXES:
            with explained(f"{leaves.name} is not a usable table of leaves"):
                leaves = Asset(f"{path.stem}.klv2", klv2_from_table(leaves.data, self.tiles))
        with explained(f"{leaves.name} is not a usable KLV2 leave file"):
            leave_values = core.Leaves(leaves.data)
        with explained(
            f"{words.name} and {leaves.name} do not fit the tile set {tiles.name}",
            cure="name the lexicon's own tile set with --tiles",
        ):
            self.native = core.Lexicon(self.tiles.native, self._graph, leave_values)
        self.assets = {
            "lexicon": words,
            "leaves": leaves,
            "tiles": Asset(tiles.name, self.tiles.to_csv()),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (tuple(self.assets.items()),)

    @property
    def name(self) -> str:
        return Path(self.assets["lexicon"].name).stem

    def words(self) -> list[bytes]:
        """Lists the words as tile codes, in alphabetical order."""
        return self._graph.words().split(b"\0")[:-1]

    @cached_property
    def identity(self) -> dict[str, str]:
        """A hash for each role. Equal word lists have equal hashes, however they were built."""
        contents = {role: asset.data for role, asset in self.assets.items()}
        contents["lexicon"] = self._graph.words()
        return {role: hashlib.sha256(contents[role]).hexdigest() for role in sorted(contents)}

    @cached_property
    def tables(self) -> core.LookupTables:
        digest = hashlib.sha256("".join(self.identity.values()).encode()).hexdigest()
        name = f"tables-v{core.TABLES_VERSION}-{digest[:32]}.bin"
        return core.LookupTables(self.native, cached_block(name, self.native.build_tables))

    def private_tables(self) -> core.LookupTables:
        """Builds tables outside the cache, for leaves that will not be used again."""
        return core.LookupTables(self.native, self.native.build_tables())

    def describe(self) -> str:
        words = self._graph.words().count(0)
        return (
            f"lexicon {self.name} ({words:,} words), leaves {self.assets['leaves'].name}, "
            f"tiles {self.assets['tiles'].name}"
        )


_received: WeakValueDictionary[object, Lexicon] = WeakValueDictionary()


def _unpickled(assets: tuple[tuple[str, Asset], ...]) -> Lexicon:
    """Reuses a live lexicon with the same files, if any, since one is large and slow to build."""
    lexicon = _received[assets] = _received.get(assets) or Lexicon(dict(assets))
    return lexicon


def read_graph(asset: Asset) -> core.WordGraph:
    with explained(f"{asset.name} is not a usable KWG word graph"):
        return core.WordGraph(asset.data)
