"""`rackmill gen`."""

from dataclasses import replace
from functools import partial
from typing import Unpack

from cluster.placement import Placement, Where
from cluster.pool import Job
from engine.scrabble.words.lexicon import BUILTIN, FilePath, Lexicon
from engine.scrabble.words.lexicon_files import read_assets
from rackmill.api.summary import DatasetInfo, info
from rackmill.arguments import given, whole
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_on_shards
from rackmill.progress import say
from schemas.dataset import Dataset
from schemas.layout import MAX_GAMES, Request, Shard
from schemas.manifest import IMPORTED, fresh_seed
from schemas.orphans import labels_of
from schemas.stores.store import Entry
from workers.games import GameWriter
from workers.nets.judges import Nets
from workers.scrabble.matchup import (
    MAX_SHARD_GAMES,
    Recipe,
    choose_assets,
    make_manifest,
    open_dataset,
)
from workers.scrabble.players import GEN_TOP

MAX_GAMES_ON_DEFAULT_LEXICON = 1_000_000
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
    progress: bool = False,
    **where: Unpack[Where],
) -> DatasetInfo:
    """Play games until the dataset at `out` holds at least `games` of them.

    The options are those of `rackmill gen`. On an existing dataset, one left as None takes the
    dataset's value, and one that contradicts the dataset is an error.
    """
    placement = Placement(**where, services=evaluators)
    games, shard_games = whole(games, "games"), whole(shard_games, "shard_games")
    seed, endgame_plies = whole(seed, "seed"), whole(endgame_plies, "endgame_plies")
    _check_counts(games, shard_games)
    existing = Dataset.find(out)
    if existing and IMPORTED in existing.manifest.recipe:
        raise RackmillError(f"{existing.location} holds imported games; choose another --out")

    words = Lexicon(choose_assets(existing, read_assets(lexicon, leaves, tiles)))
    if games > MAX_GAMES_ON_DEFAULT_LEXICON and lexicon is None and words.name == BUILTIN:
        raise RackmillError(
            "a job of more than 1M games must name its lexicon: "
            "add --lexicon NAME or FILE, or --lexicon builtin"
        )
    recipe = Recipe(**existing.manifest.recipe) if existing else Recipe()
    if opponent is None and recipe.opponent == recipe.player:
        opponent = player
    asked = given(player=player, opponent=opponent, opening_plies=opening_plies)
    recipe = replace(recipe, **asked, **given(endgame_plies=endgame_plies))
    if seed is None:
        seed = existing.manifest.seed if existing else fresh_seed()

    recipe, models = recipe.resolved(words, GEN_TOP, any_lexicon)
    dataset = open_dataset(out, make_manifest(words, recipe, seed), words.assets)
    say(f"gen: {words.describe()}, seed {seed}", progress)

    present = dataset.shards()
    shards = _plan_shards(dataset, present, games, shard_games, progress)
    if recipe.has_net:
        _check_no_orphan_labels(dataset, set(shards) - present.keys())
    nets, service = Nets.split(models)
    job = Job("gen", partial(GameWriter, dataset.location, nets), service, dataset.location)
    run_on_shards(job, shards, placement, progress, finished=present)
    return info(out)


def _check_no_orphan_labels(dataset: Dataset, missing: set[Shard]) -> None:
    for shard, files in labels_of(dataset, missing).items():
        raise RackmillError(
            f"{dataset.location}/{files[0]} labels games/{shard.file_name}, which is gone, and "
            "a net would not play the same games again; run rackmill verify --repair first"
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


def _plan_shards(
    dataset: Dataset,
    present: dict[Shard, Entry],
    games: int,
    shard_games: int | None,
    progress: bool,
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
    usual = Recipe(**dataset.manifest.recipe).usual_shard_games(goal - layout.extent)
    layout.ask_for(Request(goal, shard_games or usual))
    return list(layout.shards(games))
