"""What a dataset's or a match's games are made from, and how that is kept in its manifest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from engine.errors import InputError
from engine.native import SIGNATURE
from engine.scrabble.arena import PlaySettings
from engine.scrabble.words.lexicon import Asset, FilePath, Lexicon
from engine.scrabble.words.lexicon_files import builtin_assets
from schemas.assets import Assets, asset_entries, publish_assets, read_asset
from schemas.dataset import Dataset
from schemas.manifest import IMPORTED, Manifest
from schemas.scrabble.sims import SimFolder
from workers.nets.model import Model
from workers.nets.opening import open_model
from workers.scrabble.players import PlayerSpec

MAX_SHARD_GAMES = 1_000_000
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

    def usual_shard_games(self, new_games: int) -> int:
        """Enough shards to keep many cores busy, and none so large that losing one matters.

        A static game is a thousand times cheaper than a net's, whose shards need only fill its
        batches, and cheaper still than a sim's.
        """
        if any(spec.kind == "sim" for spec in self._specs()):
            return 2 * min(max(new_games // 2000, 1), 8)
        if self.has_net:
            return 8 * min(max(new_games // 128, 1), 64)
        return 1000 * min(max(new_games // 1_000_000, 1), 10)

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


def make_manifest(
    lexicon: Lexicon, recipe: Recipe, seed: int, opponents: Lexicon | None = None
) -> Manifest:
    """`opponents` is the same lexicon with the opponent's own leaves."""
    recipe.settings(seed)  # refuses bad values before anything is stored
    entries = asset_entries(lexicon.assets, lexicon.identity)
    if opponents:
        role = "opponent_leaves"
        entries |= asset_entries(
            {role: opponents.assets["leaves"]}, {role: opponents.identity["leaves"]}
        )
    fields = asdict(replace(recipe, opening_plies=float(recipe.opening_plies)))
    return Manifest(seed, SIGNATURE, fields, entries)


def why_not_repeatable(manifest: Manifest) -> str | None:
    """None if this engine would play the same games again, or else why not."""
    if IMPORTED in manifest.recipe:
        return "these games were imported"
    if manifest.engine_signature != SIGNATURE:
        return "another engine version made these games"
    return "a net played these games" if Recipe(**manifest.recipe).has_net else None


def open_dataset(out: FilePath, manifest: Manifest, assets: Assets) -> Dataset:
    """Make the dataset, or check that the one there holds the same games."""
    dataset = Dataset.find(out) or Dataset.create(out, manifest)
    check_same_manifest(dataset.location, dataset.manifest, manifest)
    publish_assets(dataset.store, dataset.manifest, assets)
    return dataset


def choose_assets(
    existing: Dataset | SimFolder | None, named: dict[str, Asset]
) -> dict[str, Asset]:
    """Files that the user did not name come from what exists, or else are the built-in ones."""
    assets = builtin_assets()
    for role in assets.keys() - named.keys() if existing else ():
        assert existing is not None
        store, entry = existing.store, existing.manifest.assets[role]
        if store.exists(entry.file):
            assets[role] = Asset(entry.name, read_asset(store, entry))
        elif entry.name != assets[role].name:
            # A run that died while it made the folder may not have copied them all.
            raise InputError(f"{store.location} lacks {entry.file}; add --{role} {entry.name}")
    return assets | named


def check_same_manifest(
    location: str, found: Manifest, wanted: Manifest, option: str = "--out"
) -> None:
    """Refuse to add games or labels to others that were made in another way."""
    check_signature(found, location)
    if found.recipe.get(IMPORTED) != wanted.recipe.get(IMPORTED):
        raise InputError(f"{location} holds games from other sources; choose another --out")
    made, asked = ({"seed": m.seed, **m.recipe} for m in (found, wanted))
    differences = [
        f"{key.replace('_', '-')} {'unset' if made[key] is None else made[key]}, not {asked[key]}"
        for key in made
        if key in asked and made[key] != asked[key]
    ]
    for role in dict.fromkeys([*found.assets, *wanted.assets]):
        ours, theirs = found.assets.get(role), wanted.assets.get(role)
        if not (ours and theirs and ours.identity == theirs.identity):
            had, given = (entry.name if entry else "unset" for entry in (ours, theirs))
            given = "this file of the same name" if given == had else given
            differences.append(f"{role.replace('_', '-')} {had}, not {given}")
    if differences:
        raise InputError(
            f"{location} was made with {'; '.join(differences)}. "
            f"Give the same to continue it, or choose another {option}"
        )


def check_signature(manifest: Manifest, what: str) -> None:
    if manifest.engine_signature != SIGNATURE:
        raise InputError(
            f"{what} was made by engine version {manifest.engine_signature}, "
            f"and this is {SIGNATURE}, which plays other games; use one version throughout"
        )
