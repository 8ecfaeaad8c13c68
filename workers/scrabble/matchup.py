"""Who plays a dataset's or a match's games, and how. A manifest keeps this as its settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from engine.errors import InputError
from engine.files import Asset
from engine.scrabble.arena import PlaySettings
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import (
    NATIVE_HASH_PREFIX,
    NativeNetPlayer,
    NetPlayer,
    Player,
    read_player,
)
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.lexicon_files import builtin_assets
from schemas.folder import ShardFolder
from schemas.manifest import Assets
from schemas.scrabble.native_nets import NativeNetFile
from workers.nets.model import Model
from workers.scrabble.native_nets import OpenedNet, open_native_net
from workers.scrabble.nets import open_net

_ROLES = ("player", "opponent")
_HASH_PREFIXES = ("sha256:", "triton:", NATIVE_HASH_PREFIX)


@dataclass(frozen=True)
class Matchup:
    player: str = "hasty"
    opponent: str = "hasty"
    opening_plies: float = 2.0
    endgame_plies: int = 2
    paired: bool = False

    def __post_init__(self) -> None:
        # A manifest's identity is a hash of its JSON, in which 2 and 2.0 differ.
        object.__setattr__(self, "opening_plies", float(self.opening_plies))
        self.play_settings(seed=0)  # refuses bad values before anything is stored

    @property
    def players(self) -> list[Player]:
        return [read_player(text) for text in (self.player, self.opponent)]

    def play_settings(
        self, seed: int, native_nets: Sequence[NativeNet | None] = (None, None)
    ) -> PlaySettings:
        players = (
            replace(player, net=net) if isinstance(player, NativeNetPlayer) else player
            for player, net in zip(self.players, native_nets, strict=True)
        )
        first, second = (each.with_default_endgame(self.endgame_plies) for each in players)
        return PlaySettings(seed, (first, second), self.opening_plies, self.paired)

    def with_nets_opened(
        self, lexicon: Lexicon, net_top: int, any_lexicon: bool, existing: ShardFolder | None
    ) -> "OpenedMatchup":
        """A native net that is named by its hash comes from the `existing` folder."""
        open_once = cache(partial(open_net, lexicon=lexicon, any_lexicon=any_lexicon))
        specs, models, native_nets = {}, [], {}
        for role, player in zip(_ROLES, self.players, strict=True):
            model = None
            if isinstance(player, NetPlayer):
                place = player.model
                kept = _kept_net(existing, place) if existing else None
                if not kept and place.startswith(_HASH_PREFIXES) and "//" not in place:
                    raise InputError(
                        f"the {role} is a net of which no copy is kept; name it with --{role}"
                    )
                if isinstance(player, NativeNetPlayer):
                    opened = kept or open_native_net(place, lexicon, any_lexicon)
                    native_nets[f"{role}_net"] = opened
                    identity = NATIVE_HASH_PREFIX + opened.net.identity
                else:
                    model = open_once(place)
                    identity = model.identity
                player = replace(player, model=identity, top=player.top or net_top)
            specs[role] = str(player)
            models.append(model)
        stored = replace(self, player=specs["player"], opponent=specs["opponent"])
        return OpenedMatchup(stored, models, native_nets)


class OpenedMatchup(NamedTuple):
    stored: Matchup  # with its nets named by hash
    models: Sequence[Model | None]  # each player's, if it runs outside the core
    native_nets: Mapping[str, OpenedNet]  # by the role of the asset that keeps each


def _kept_net(folder: ShardFolder, model: str) -> OpenedNet | None:
    for role, entry in folder.manifest.assets.items():
        if NATIVE_HASH_PREFIX + entry.identity == model and folder.store.exists(entry.file):
            file = folder.read_asset(role)
            return OpenedNet(NativeNetFile.decode(*file).net, file)
    return None


def native_nets_in(assets: Assets) -> list[NativeNet | None]:
    """Returns each player's native net, if it has one."""
    files = (assets.get(f"{role}_net") for role in _ROLES)
    return [NativeNetFile.decode(*file).net if file else None for file in files]


def opponent_lexicon(assets: Assets) -> Lexicon | None:
    """Returns the opponent's lexicon, or None if they have no leaves of their own."""
    theirs = assets.get("opponent_leaves")
    return Lexicon({**assets, "leaves": theirs}) if theirs else None


def choose_assets(existing: ShardFolder | None, named: dict[str, Asset]) -> dict[str, Asset]:
    """Files that the user did not name come from the folder, or else are the built-in ones."""
    assets = builtin_assets()
    if existing:
        for role in assets.keys() - named.keys():
            entry = existing.manifest.assets[role]
            if existing.store.exists(entry.file):
                assets[role] = existing.read_asset(role)
            elif entry.name != assets[role].name:
                # A run that died while it made the folder may not have copied them all.
                raise InputError(
                    f"{existing.location} lacks {entry.file}; add --{role} {entry.name}"
                )
    return assets | named
