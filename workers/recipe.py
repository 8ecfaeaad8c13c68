"""What a dataset's games are made from, and how that is kept in its manifest."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import PurePath

from engine.errors import InputError
from engine.lexicon import Lexicon
from engine.native import SIGNATURE
from engine.self_play import PlaySettings
from schemas.dataset import Dataset
from schemas.manifest import AssetEntry, Manifest
from workers.players import format_player, parse_player

_ASSET_SUFFIXES = {"lexicon": ".kwg", "leaves": ".klv2", "tiles": ".csv"}


@dataclass(frozen=True)
class Recipe:
    player: str = "hasty"
    opponent: str = "hasty"
    opening_plies: float = PlaySettings.opening_plies
    endgame_plies: int = PlaySettings.endgame_plies

    def settings(self, seed: int) -> PlaySettings:
        players = parse_player(self.player), parse_player(self.opponent)
        return PlaySettings(seed, *players, self.opening_plies, self.endgame_plies)


def make_manifest(lexicon: Lexicon, recipe: Recipe, seed: int) -> Manifest:
    settings = recipe.settings(seed)
    spelled_out = Recipe(
        format_player(settings.player),
        format_player(settings.opponent),
        float(recipe.opening_plies),
        recipe.endgame_plies,
    )
    assets = {
        role: AssetEntry(
            name=asset.name,
            file=f"assets/{PurePath(asset.name).stem}{_ASSET_SUFFIXES[role]}",
            sha256=hashlib.sha256(asset.data).hexdigest(),
            identity=lexicon.identity[role],
        )
        for role, asset in lexicon.assets.items()
    }
    return Manifest(seed, SIGNATURE, asdict(spelled_out), assets)


def check_same_games(dataset: Dataset, wanted: Manifest) -> None:
    """Refuse to add games to a dataset that was made in another way."""
    found = dataset.manifest
    check_signature(dataset)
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
            f"{dataset.location} was made with {'; '.join(differences)}. "
            "Leave those options out to continue it, or choose another --out"
        )


def check_signature(dataset: Dataset) -> None:
    if dataset.manifest.engine_signature != SIGNATURE:
        raise InputError(
            f"{dataset.location} was made by engine version {dataset.manifest.engine_signature}, "
            f"and this is {SIGNATURE}, which plays other games; start a new dataset"
        )
