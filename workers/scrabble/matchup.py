"""Who plays a dataset's or a match's games, and how. A manifest keeps this as its settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from engine.scrabble.arena import PlaySettings
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import ModelPlayer, Player, read_player
from engine.scrabble.words.lexicon import Lexicon
from schemas.folder import ShardFolder
from schemas.manifest import Assets
from schemas.scrabble.assets import NET_ROLE_SUFFIX
from workers.nets.model import Model
from workers.scrabble.nets import OpenedNet, open_net

_ROLES = ("player", "opponent")
_NAMING = "the player or the opponent net:FILE"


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
        self.play_settings(0, {})  # refuses bad values before anything is stored

    @property
    def players(self) -> list[Player]:
        return [read_player(text) for text in (self.player, self.opponent)]

    @property
    def stages(self) -> list[Player]:
        return [stage for player in self.players for stage in player.stages]

    @property
    def nets(self) -> list[str]:
        return [stage.model for stage in self.stages if isinstance(stage, ModelPlayer)]

    def play_settings(self, seed: int, native_nets: Mapping[str, NativeNet]) -> PlaySettings:
        def ready(stage: Player) -> Player:
            if isinstance(stage, ModelPlayer):
                stage = replace(stage, net=native_nets.get(stage.model))
            return stage.with_default_endgame(self.endgame_plies)

        first, second = (player.with_each_stage(ready) for player in self.players)
        return PlaySettings(seed, (first, second), self.opening_plies, self.paired)

    def with_nets_opened(
        self, lexicon: Lexicon, net_top: int, any_lexicon: bool, existing: ShardFolder | None
    ) -> "OpenedMatchup":
        specs, models, native_nets = {}, list[Model | None](), {}
        opener = cache(
            partial(
                open_net, lexicon=lexicon, any_lexicon=any_lexicon, folder=existing, flag=_NAMING
            )
        )
        for role, player in zip(_ROLES, self.players, strict=True):
            opened, nets = open_player(player, opener, net_top)
            specs[role] = str(opened)
            models += [net.model if net else None for net in nets]
            kept = {net.identity: net for net in nets if net and net.native}
            for number, net in enumerate(kept.values(), start=1):
                native_nets[f"{role}{number if number > 1 else ''}{NET_ROLE_SUFFIX}"] = net
        stored = replace(self, player=specs["player"], opponent=specs["opponent"])
        return OpenedMatchup(stored, models, native_nets)


class OpenedMatchup(NamedTuple):
    stored: Matchup  # with its nets named by hash
    models: Sequence[Model | None]  # each stage's, if it runs outside the core
    native_nets: Mapping[str, OpenedNet]  # by the role of the asset that keeps each


def open_player(
    player: Player, opener: Callable[[str], OpenedNet], usual_top: int
) -> tuple[Player, list[OpenedNet | None]]:
    """Returns the player with its nets opened and named by hash, and each stage's net."""
    nets: list[OpenedNet | None] = []

    def opened(stage: Player) -> Player:
        if not isinstance(stage, ModelPlayer):
            nets.append(None)
            return stage
        nets.append(net := opener(stage.model))
        return stage.with_model(net.identity, net.native, usual_top)

    return player.with_each_stage(opened), nets


def opponent_lexicon(assets: Assets) -> Lexicon | None:
    """Returns the opponent's lexicon, or None if they have no leaves of their own."""
    theirs = assets.get("opponent_leaves")
    return Lexicon({**assets, "leaves": theirs}) if theirs else None
