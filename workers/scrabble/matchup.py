"""Who plays a dataset's or a match's games, and how. A manifest keeps this as its settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

from engine.scrabble.arena import PlaySettings
from engine.scrabble.native_net import NativeNet
from engine.scrabble.players import (
    SEARCH_VERSION,
    MagpiePlayer,
    ModelPlayer,
    Player,
    PythonPlayer,
    SearchingPlayer,
    read_player,
)
from engine.scrabble.words.lexicon import Lexicon
from schemas.folder import ShardFolder
from schemas.manifest import Assets
from schemas.scrabble.assets import NET_ROLE_SUFFIX
from workers.nets.model import JudgeSource
from workers.scrabble.magpie.chooser import MagpieChooser
from workers.scrabble.nets import OpenedNet, open_net
from workers.scrabble.python_players import PythonChooser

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
        self,
        lexicon: Lexicon,
        net_top: int,
        any_lexicon: bool,
        existing: ShardFolder | None,
        functions: Mapping[str, PythonChooser],
    ) -> "OpenedMatchup":
        """Opens both players' nets. `functions` has the players given as functions, by name."""
        specs, native_nets = {}, {}
        models, names = list[JudgeSource | None](), dict[str, str]()
        opener = cache(
            partial(
                open_net, lexicon=lexicon, any_lexicon=any_lexicon, folder=existing, flag=_NAMING
            )
        )
        for role, player in zip(_ROLES, self.players, strict=True):
            stored = existing.manifest.settings[role] if existing else None
            opened = open_player(player, opener, net_top, functions, stored)
            specs[role] = str(opened.player)
            models += opened.sources
            kept = {net.identity: net for net in opened.nets if net.native}
            for number, net in enumerate(kept.values(), start=1):
                native_nets[f"{role}{number if number > 1 else ''}{NET_ROLE_SUFFIX}"] = net
            for net in opened.nets:
                names |= net.names()
        named = replace(self, player=specs["player"], opponent=specs["opponent"])
        return OpenedMatchup(named, models, native_nets, names)


class OpenedMatchup(NamedTuple):
    stored: Matchup  # with its nets named by hash
    models: Sequence[JudgeSource | None]  # each stage's, if it runs outside the core
    native_nets: Mapping[str, OpenedNet]  # by the role of the asset that keeps each
    names: dict[str, str]  # of the nets, by hash


class OpenedPlayer(NamedTuple):
    player: Player  # with its nets named by hash
    nets: list[OpenedNet]
    sources: list[JudgeSource | None]  # each stage's, if it runs outside the core


def open_player(
    player: Player,
    opener: Callable[[str], OpenedNet],
    usual_top: int,
    functions: Mapping[str, PythonChooser],
    stored: str | None = None,
) -> OpenedPlayer:
    """Opens a player's nets and programs. `stored` is its spec in the job that it resumes."""
    if not stored:  # a job that has begun must be able to resume
        player.check_options_count()
    nets, sources = list[OpenedNet](), list[JudgeSource | None]()

    def opened(stage: Player) -> Player:
        if isinstance(stage, PythonPlayer):
            sources.append(chooser := functions.get(stage.model) or PythonChooser.load(stage.model))
            return replace(stage, model=chooser.name)
        if isinstance(stage, MagpiePlayer):
            sources.append(MagpieChooser.open(stage))
            return replace(stage, timeout=None)
        if not isinstance(stage, ModelPlayer):
            sources.append(None)
            return stage
        nets.append(net := opener(stage.model))
        sources.append(net.model)
        return stage.with_model(net.identity, net.native, usual_top)

    player = player.with_each_stage(opened)
    as_first_stored = player.with_each_stage(_without_version_1)
    if str(as_first_stored) == stored:
        return OpenedPlayer(as_first_stored, nets, sources)
    return OpenedPlayer(player.with_each_stage(_with_version), nets, sources)


def _without_version_1(stage: Player) -> Player:
    if isinstance(stage, SearchingPlayer) and stage.version == 1:
        return replace(stage, version=None)
    return stage


def _with_version(stage: Player) -> Player:
    if isinstance(stage, SearchingPlayer) and stage.version is None:
        return replace(stage, version=SEARCH_VERSION)
    return stage


def opponent_lexicon(assets: Assets) -> Lexicon | None:
    """Returns the opponent's lexicon, or None if they have no leaves of their own."""
    theirs = assets.get("opponent_leaves")
    return Lexicon({**assets, "leaves": theirs}) if theirs else None
