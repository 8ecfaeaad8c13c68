"""What a dataset's or a match's games are made from, and how that is kept in its manifest."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import PurePath

from engine.arena import PlaySettings
from engine.errors import InputError
from engine.lexicon import Lexicon
from engine.native import SIGNATURE
from schemas.manifest import AssetEntry, Manifest
from workers.nets.model import Model
from workers.nets.opening import open_model
from workers.players import PlayerSpec

_ASSET_SUFFIXES = {"lexicon": ".kwg", "leaves": ".klv2", "tiles": ".csv"}
_IDENTITY_PREFIXES = ("sha256:", "triton:")


@dataclass(frozen=True)
class Recipe:
    player: str = "hasty"
    opponent: str = "hasty"
    opening_plies: float = 2.0
    endgame_plies: int = 2
    paired: bool = False

    @property
    def has_net(self) -> bool:
        return any(spec.model for spec in self._specs())

    def settings(self, seed: int) -> PlaySettings:
        first, second = (spec.player(self.endgame_plies) for spec in self._specs())
        return PlaySettings(seed, (first, second), self.opening_plies, self.paired)

    def resolved(
        self, lexicon: Lexicon, net_top: int, any_lexicon: bool
    ) -> tuple["Recipe", Sequence[Model | None]]:
        """The recipe as it is stored, where a net is named by its hash, and each player's model."""
        specs = [PlayerSpec.parse(text, net_top) for text in (self.player, self.opponent)]
        opened: dict[str | None, Model] = {}
        for role, spec in zip(("player", "opponent"), specs, strict=True):
            if spec.model and spec.model.startswith(_IDENTITY_PREFIXES) and "//" not in spec.model:
                raise InputError(f"the {role} is a net, which is not stored; name it with --{role}")
            if spec.model and spec.model not in opened:
                opened[spec.model] = open_model(spec.model, lexicon, any_lexicon)
        models = [opened.get(spec.model) for spec in specs]
        player, opponent = (
            str(spec.with_model(model.identity) if model else spec)
            for spec, model in zip(specs, models, strict=True)
        )
        return replace(self, player=player, opponent=opponent), models

    def _specs(self) -> list[PlayerSpec]:
        return [PlayerSpec.parse(self.player), PlayerSpec.parse(self.opponent)]


def make_manifest(lexicon: Lexicon, recipe: Recipe, seed: int) -> Manifest:
    recipe.settings(seed)  # refuses bad values before anything is stored
    assets = {
        role: AssetEntry(
            name=asset.name,
            file=f"assets/{PurePath(asset.name).stem}{_ASSET_SUFFIXES[role]}",
            sha256=hashlib.sha256(asset.data).hexdigest(),
            identity=lexicon.identity[role],
        )
        for role, asset in lexicon.assets.items()
    }
    fields = asdict(replace(recipe, opening_plies=float(recipe.opening_plies)))
    return Manifest(seed, SIGNATURE, fields, assets)


def check_same_games(location: str, found: Manifest, wanted: Manifest) -> None:
    """Refuse to add games to others that were made in another way."""
    check_signature(found, location)
    made, asked = ({"seed": m.seed, **asdict(Recipe(**m.recipe))} for m in (found, wanted))
    differences = [
        f"{key.replace('_', '-')} {made[key]}, not {asked[key]}"
        for key in made
        if made[key] != asked[key]
    ]
    for role, entry in found.assets.items():
        other = wanted.assets[role]
        if entry.identity != other.identity:
            given = "this file of the same name" if other.name == entry.name else other.name
            differences.append(f"{role} {entry.name}, not {given}")
    if differences:
        raise InputError(
            f"{location} was made with {'; '.join(differences)}. "
            "Give the same to continue it, or choose another --out"
        )


def check_signature(manifest: Manifest, what: str) -> None:
    if manifest.engine_signature != SIGNATURE:
        raise InputError(
            f"{what} was made by engine version {manifest.engine_signature}, "
            f"and this is {SIGNATURE}, which plays other games; use one version throughout"
        )
