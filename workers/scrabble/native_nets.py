"""Opens a native net for play, and checks that it suits the tiles."""

from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError
from engine.files import Asset, read_file
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import NATIVE_SUFFIX, STARTER
from engine.scrabble.words.lexicon import BUILTIN_FOLDER, Lexicon
from schemas.scrabble.native_nets import NativeNetFile
from schemas.stores.locations import is_remote, open_parent

_STARTER_FILE = BUILTIN_FOLDER / f"{STARTER}{NATIVE_SUFFIX}"


class OpenedNet(NamedTuple):
    net: NativeNet
    file: Asset


def open_native_net(place: str, lexicon: Lexicon, any_lexicon: bool) -> OpenedNet:
    """The net's inputs are read from the lexicon in play, so its words and leaves may be any."""
    path = _STARTER_FILE if place.lower() == STARTER else Path(place)
    data = (
        open_parent(place)[0].read(path.name) if is_remote(place) else read_file(path.expanduser())
    )
    file = NativeNetFile.decode(path.name, data)
    (name, identity), ours = file.tiles, lexicon.assets["tiles"].name
    mismatch = f"{path.name} was trained with the tiles {name}, not this {ours}"
    cure = "train one with rackmill run quick --lexicon LEXICON --tiles TILES --out FOLDER"
    if not file.net.takes(len(lexicon.tiles.kinds) - 1):
        raise InputError(f"{mismatch}, which has another alphabet; {cure}")
    if identity != lexicon.identity["tiles"] and not any_lexicon:
        raise InputError(f"{mismatch}; add --any-lexicon, or {cure}")
    return OpenedNet(file.net, Asset(path.name, data))
