"""Who plays a dataset's or a match's games, and how. A manifest keeps this as its settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.errors import InputError
from engine.files import Asset
from engine.players import parse_player
from engine.scrabble.arena import PlaySettings
from engine.scrabble.players import PLAYERS, NetPlayer, Player
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.lexicon_files import builtin_assets
from schemas.folder import ShardFolder
from schemas.manifest import Assets
from workers.nets.model import Model
from workers.scrabble.nets import open_net

_IDENTITY_PREFIXES = ("sha256:", "triton:")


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
        return [parse_player(text, PLAYERS) for text in (self.player, self.opponent)]

    def play_settings(self, seed: int) -> PlaySettings:
        first, second = (each.with_default_endgame(self.endgame_plies) for each in self.players)
        return PlaySettings(seed, (first, second), self.opening_plies, self.paired)

    def with_nets_opened(
        self, lexicon: Lexicon, net_top: int, any_lexicon: bool
    ) -> tuple["Matchup", Sequence[Model | None]]:
        """Returns the matchup as it is stored, with nets named by hash, and each player's model."""
        opened: dict[str, Model] = {}
        specs, models = {}, []
        for role, player in zip(("player", "opponent"), self.players, strict=True):
            model = None
            if isinstance(player, NetPlayer):
                place = player.model
                if place.startswith(_IDENTITY_PREFIXES) and "//" not in place:
                    raise InputError(
                        f"the {role} is a net, which is not stored; name it with --{role}"
                    )
                model = opened[place] = opened.get(place) or open_net(place, lexicon, any_lexicon)
                player = replace(player, model=model.identity, top=player.top or net_top)
            specs[role] = str(player)
            models.append(model)
        return replace(self, player=specs["player"], opponent=specs["opponent"]), models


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
