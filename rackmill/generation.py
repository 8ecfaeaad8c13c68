"""`rackmill gen`."""

import secrets
from dataclasses import replace
from functools import partial

from cluster.pool import Placement
from engine.lexicon import BUILTIN, Asset, FilePath, Lexicon, builtin_assets, read_assets
from rackmill.arguments import whole
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_on_shards
from rackmill.progress import say
from rackmill.summary import DatasetInfo, info
from schemas.dataset import Dataset, labels_folder
from schemas.layout import MAX_GAMES, Request, Shard
from schemas.manifest import Manifest
from workers.games import GameWriter
from workers.nets.judges import Nets
from workers.players import GEN_TOP
from workers.recipe import Recipe, check_same_games, make_manifest

MAX_GAMES_ON_DEFAULT_LEXICON = 1_000_000
MAX_SHARD_GAMES = 1_000_000
_MAX_SHARDS = 1_000_000


@user_errors()
def generate(
    out: FilePath,
    games: int,
    *,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    tiles: FilePath | None = None,
    seed: int | None = None,
    player: str | None = None,
    opponent: str | None = None,
    opening_plies: float | None = None,
    endgame_plies: int | None = None,
    shard_games: int | None = None,
    any_lexicon: bool = False,
    evaluators: int | None = None,
    workers: int | None = None,
    address: str | None = None,
    local: bool = False,
    progress: bool = False,
) -> DatasetInfo:
    """Play games until the dataset at `out` holds at least `games` of them.

    The options are those of `rackmill gen`. On an existing dataset, one left as None takes the
    dataset's value, and one that contradicts the dataset is an error.
    """
    placement = Placement(
        whole(workers, "workers"), address, local, whole(evaluators, "evaluators")
    )
    games, shard_games = whole(games, "games"), whole(shard_games, "shard_games")
    seed, endgame_plies = whole(seed, "seed"), whole(endgame_plies, "endgame_plies")
    _check_counts(games, shard_games)
    existing = Dataset.find(out)

    words = _choose_lexicon(existing, read_assets(lexicon, leaves, tiles))
    if games > MAX_GAMES_ON_DEFAULT_LEXICON and lexicon is None and words.name == BUILTIN:
        raise RackmillError(
            "a job of more than 1M games must name its lexicon: "
            "add --lexicon FILE.kwg, or --lexicon builtin"
        )
    recipe = Recipe(**existing.manifest.recipe) if existing else Recipe()
    if opponent is None and recipe.opponent == recipe.player:
        opponent = player
    given = {
        "player": player,
        "opponent": opponent,
        "opening_plies": opening_plies,
        "endgame_plies": endgame_plies,
    }
    recipe = replace(recipe, **{key: value for key, value in given.items() if value is not None})  # type: ignore[arg-type]
    if seed is None:
        # Below 2^53, so that every JSON reader gets it exactly.
        seed = existing.manifest.seed if existing else secrets.randbits(53)

    recipe, models = recipe.resolved(words, GEN_TOP, any_lexicon)
    dataset = open_dataset(out, make_manifest(words, recipe, seed), words)
    say(f"gen: {words.describe()}, seed {seed}", progress)

    present = dataset.shards()
    shards = _plan_shards(dataset, present, games, shard_games, progress)
    if recipe.has_net:
        _check_no_orphan_labels(dataset, set(shards) - present.keys())
    nets, service = Nets.split(models)
    run_on_shards(
        "gen",
        partial(GameWriter, dataset.location, nets),
        shards,
        finished=present,
        placement=placement,
        progress=progress,
        service=service,
    )
    return info(out)


def open_dataset(out: FilePath, manifest: Manifest, lexicon: Lexicon) -> Dataset:
    """Make the dataset, or check that the one there holds the same games."""
    dataset = Dataset.find(out) or Dataset.create(out, manifest)
    check_same_games(dataset.location, dataset.manifest, manifest)
    for role, entry in dataset.manifest.assets.items():
        if not dataset.store.exists(entry.file):
            dataset.store.publish(entry.file, lexicon.assets[role].data)
    return dataset


def default_shard_games(new_games: int, recipe: Recipe) -> int:
    """Enough shards to keep many cores busy, and none so large that losing one matters.

    A static game is a thousand times cheaper than a net's, whose shards need only fill its batches.
    """
    if recipe.has_net:
        return 8 * min(max(new_games // 128, 1), 64)
    return 1000 * min(max(new_games // 1_000_000, 1), 10)


def _check_no_orphan_labels(dataset: Dataset, missing: set[Shard]) -> None:
    for name in dataset.label_names():
        if orphans := missing & dataset.shards(labels_folder(name)).keys():
            raise RackmillError(
                f"{dataset.location}/{labels_folder(name)}/{min(orphans).file_name} labels games "
                "that are gone, and a net would not play the same ones again; delete it first"
            )


def _check_counts(games: int, shard_games: int | None) -> None:
    for name, count, limit in (
        ("games", games, MAX_GAMES),
        ("shard-games", shard_games, MAX_SHARD_GAMES),
    ):
        if count is not None and not 1 <= count <= limit:
            raise RackmillError(f"{name} must be from 1 to {limit:,}, not {count:,}")
    if shard_games and games > shard_games * _MAX_SHARDS:
        raise RackmillError(f"that is more than {_MAX_SHARDS:,} shards; raise --shard-games")


def _choose_lexicon(existing: Dataset | None, named: dict[str, Asset]) -> Lexicon:
    """Files that the user did not name come from the dataset, or else are the built-in ones."""
    assets = builtin_assets()
    if existing is None:
        return Lexicon(assets | named)
    for role, entry in existing.manifest.assets.items():
        if role in named:
            continue
        if existing.store.exists(entry.file):
            assets[role] = Asset(entry.name, existing.read_asset(role))
        elif entry.name != assets[role].name:
            # A run that died while it made the dataset may not have copied them all.
            raise RackmillError(
                f"{existing.location} lacks {entry.file}; add --{role} {entry.name}"
            )
    return Lexicon(assets | named)


def _plan_shards(
    dataset: Dataset, present: dict[Shard, int], games: int, shard_games: int | None, progress: bool
) -> list[Shard]:
    layout = dataset.layout()
    if strays := present.keys() - layout.shards(layout.extent):
        raise RackmillError(
            f"{dataset.location}/games/{min(strays).file_name} is not one of the shards that "
            "requests/ lays out; restore that folder, or move the file away"
        )
    goal = max(games, max(present).last + 1 if present else 0)
    if goal < layout.goal:
        say(f"gen: the goal was {layout.goal:,} games, and is now {goal:,}", progress)
    if shard_games and layout.shard_games not in (None, shard_games):
        say(
            f"gen: --shard-games applies from game {layout.extent:,}; earlier shards are laid out",
            progress,
        )
    usual = default_shard_games(goal - layout.extent, Recipe(**dataset.manifest.recipe))
    layout.ask_for(Request(goal, shard_games or usual))
    return list(layout.shards(games))
