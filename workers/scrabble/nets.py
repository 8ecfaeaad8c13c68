"""Opens a net of any kind for play, and checks that it suits the lexicon."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from engine.errors import InputError
from engine.files import Asset
from engine.input_limits import NET
from engine.scrabble.features import InputShape
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import NATIVE_HASH_PREFIX, NATIVE_SUFFIX, STARTER, STARTERS, is_native
from engine.scrabble.position import BOARD_SIZE
from engine.scrabble.words.lexicon import BUILTIN_FOLDER, Lexicon
from schemas.folder import ShardFolder
from schemas.manifest import AssetEntry
from schemas.model import NetFile
from schemas.scrabble.assets import asset_entries
from schemas.scrabble.model import TRANSFORMER
from schemas.scrabble.native_nets import NativeNetFile
from schemas.stores.locations import is_remote, open_parent
from workers.nets.model import Judge, Model
from workers.nets.opening import open_model, short_name

_HASH_PREFIXES = ("sha256:", "triton:", NATIVE_HASH_PREFIX)


class OpenedNet(NamedTuple):
    """Either a native net with its file, or a model that runs outside the core."""

    identity: str  # how a manifest names it
    native: NativeNet | None = None
    file: Asset | None = None
    model: Model | None = None
    name: str = ""  # empty for a folder's own copy

    def for_one_process(self) -> NativeNet | Judge:
        if self.native:
            return self.native
        assert self.model is not None
        return self.model.evaluator()

    def names(self) -> dict[str, str]:
        return {self.identity: self.name} if self.name else {}


def open_net(
    place: str,
    lexicon: Lexicon,
    any_lexicon: bool = False,
    folder: ShardFolder | None = None,
    flag: str = "--model",
) -> OpenedNet:
    """Opens a net by name, path or URL. A native net given by hash is read from `folder`."""
    if place.startswith(_HASH_PREFIXES) and "//" not in place:
        if folder and (file := _kept_file(folder, place)):
            return OpenedNet(place, NativeNetFile.decode(*file).net, file)
        raise InputError(f"no copy of the net {place[:15]}... is kept; name it again, as {flag}")
    if place.lower().startswith(("net:", "best:")) and not Path(place).exists():
        raise InputError(f"{place} is a player; the net is {place.partition(':')[2]}")
    if place.lower() == "chess-starter":
        raise InputError(f"{place} is a net for chess; the one for Scrabble is {STARTER}")
    if place.lower() == STARTER and folder:
        place = _starter_of(folder)
    if is_native(place):
        return _open_native(place, lexicon, any_lexicon)
    model = _open_transformer(place, lexicon, any_lexicon)
    return OpenedNet(model.identity, model=model, name=short_name(place))


def read_native(place: str) -> NativeNetFile:
    return NativeNetFile.decode(*read_native_file(place))


def read_net(place: str) -> NetFile:
    if not is_native(place):
        return open_model(place, TRANSFORMER).described()
    net, origin = read_native(place)
    inputs = {"summaries": [net.native.inputs()]}
    return NetFile("native", NATIVE_HASH_PREFIX + net.identity, origin, inputs, ["value", "spread"])


def trained_assets(place: str) -> Mapping[str, Mapping[str, str]]:
    """Returns the name and identity of each file that a net's file says it was trained with."""
    if place.lower() in STARTERS or not (is_remote(place) or Path(place).expanduser().is_file()):
        return {}
    return dict(read_net(place).origin.get("assets", {}))


def net_assets(nets: Mapping[str, OpenedNet]) -> tuple[dict[str, Asset], dict[str, AssetEntry]]:
    """Returns the files that a folder keeps of these nets, and its manifest's entries, by role."""
    files = {role: net.file for role, net in nets.items() if net.file}
    identities = {role: net.native.identity for role, net in nets.items() if net.native}
    return files, asset_entries(files, identities)


def _starter_of(folder: ShardFolder) -> str:
    """Returns the starter that a job was begun with, or else the newest."""
    used = {entry.identity for entry in folder.manifest.assets.values()}
    return next((name for name in STARTERS if read_native(name).net.identity in used), STARTER)


def _kept_file(folder: ShardFolder, identity: str) -> Asset | None:
    for role, entry in folder.manifest.assets.items():
        if NATIVE_HASH_PREFIX + entry.identity == identity and folder.store.exists(entry.file):
            return folder.read_asset(role)
    return None


def read_native_file(place: str) -> Asset:
    path = Path(place)
    if place.lower() in STARTERS:
        path = BUILTIN_FOLDER / f"{place.lower()}{NATIVE_SUFFIX}"
    if is_remote(place):
        return Asset(path.name, open_parent(place)[0].read(path.name))
    return Asset.read(path.expanduser(), NET)


def _open_native(place: str, lexicon: Lexicon, any_lexicon: bool) -> OpenedNet:
    """Opens a native net, and checks its tiles. It can play with any words and leaves."""
    asset = read_native_file(place)
    file = NativeNetFile.decode(*asset)
    (name, identity), ours = file.tiles, lexicon.assets["tiles"].name
    mismatch = f"{asset.name} was trained with the tiles {name}, not this {ours}"
    cure = "train one with rackmill run quick --lexicon LEXICON --tiles TILES --out FOLDER"
    if not file.net.takes(len(lexicon.tiles.kinds) - 1):
        raise InputError(f"{mismatch}, which has another alphabet; {cure}")
    if identity != lexicon.identity["tiles"] and not any_lexicon:
        raise InputError(f"{mismatch}; add --any-lexicon, or {cure}")
    return OpenedNet(
        NATIVE_HASH_PREFIX + file.net.identity, file.net, asset, name=short_name(place)
    )


def _open_transformer(place: str, lexicon: Lexicon, any_lexicon: bool) -> Model:
    model, shape = open_model(place, TRANSFORMER), InputShape.of_tiles(lexicon.tiles)
    needed = {"board": [shape.planes, BOARD_SIZE, BOARD_SIZE], "scalars": [shape.scalars]}
    for name, axes in needed.items():
        if list(model.row_shapes.get(name, axes)) != axes:
            raise InputError(
                f"{model.name} takes {name} of shape {list(model.row_shapes[name])}, "
                f"and these tiles give {axes}"
            )
    for role, trained in model.metadata.get("assets", {}).items():
        if trained["identity"] != lexicon.identity[role] and not any_lexicon:
            raise InputError(
                f"{model.name} was trained with the {role} {trained['name']}, not this "
                f"{lexicon.assets[role].name}; name it with --{role}, or add --any-lexicon"
            )
    return model
