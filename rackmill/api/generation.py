"""`rackmill gen`."""

from functools import partial
from typing import Any

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import InputError
from rackmill.api.summary import dataset_info
from rackmill.game import Game
from rackmill.jobs import run_on_shards
from rackmill.options import GenOptions
from rackmill.progress import say
from rackmill.registry import for_game, game_of_players, takes_games_options
from rackmill.results import DatasetInfo
from schemas.dataset import Dataset, games_file
from schemas.fingerprints import check_unchanged
from schemas.folder import choose_seed
from schemas.label_sets import LabelSet
from schemas.layout import Request, Shard
from workers.games import game_writer
from workers.nets.judges import Nets, fingerprints_of


@takes_games_options(GenOptions)
def generate(options: GenOptions, **added: Any) -> DatasetInfo:
    """Play games until the dataset at `out` holds at least `games` of them.

    The options are those of `rackmill gen`. On an existing dataset, one left as None takes the
    dataset's value, and one that contradicts the dataset is an error.
    """
    game = game_of_players([options.player, options.opponent], Dataset.find(options.out))
    return generate_games(game, for_game(game, options, added))


def generate_games(game: Game, options: GenOptions) -> DatasetInfo:
    placement, existing = Placement.among(options), Dataset.find(options.out)
    if existing and existing.manifest.is_imported:
        raise InputError(f"{existing.location} holds imported games; choose another --out")
    seed = choose_seed(options.seed, existing)
    setup = game.players.set_up_games(options, existing)
    dataset = Dataset.open_for(options.out, setup.manifest(seed), setup.assets)
    say(f"gen: {setup.description}, seed {seed}", options.progress)

    present = set(dataset.shards())
    check_unchanged(dataset.store, fingerprints_of(setup.models), has_work=bool(present))
    shards = _plan_shards(game, dataset, present, options)
    if game.records.label_set and not game.players.are_repeatable(dataset.manifest):
        _check_no_orphan_labels(game.records.label_set, dataset, set(shards) - present)
    nets, service = Nets.split(setup.models)
    writer = partial(
        game_writer, dataset.location, game.records.game_format, game.players.shard_player, nets
    )
    job = Job(
        "gen",
        writer,
        service,
        dataset.location,
        holds_gil=setup.holds_gil,
        wants_gpus=nets.want_gpus,
    )
    run_on_shards(job, shards, placement, options.progress, finished=present)
    return dataset_info(options.out)


def _check_no_orphan_labels(kind: type[LabelSet], dataset: Dataset, missing: set[Shard]) -> None:
    if orphans := kind.label_files(dataset, missing):
        shard, files = min(orphans.items())
        raise InputError(
            f"{dataset.location}/{files[0]} labels {games_file(shard)}, which is gone, and "
            f"its players would not play the same games again; {dataset.cure} first"
        )


def _plan_shards(
    game: Game, dataset: Dataset, present: set[Shard], options: GenOptions
) -> list[Shard]:
    layout = dataset.layout()
    if strays := present.difference(layout.shards(layout.extent)):
        raise InputError(
            f"{dataset.location}/{games_file(min(strays))} is not one of the shards that "
            f"requests/ lays out; {dataset.cure}"
        )
    goal = max(options.games, max(present).last + 1 if present else 0)
    if goal < layout.goal:
        say(f"gen: the goal was {layout.goal:,} games, and is now {goal:,}", options.progress)
    if options.shard_games and layout.shard_games not in (None, options.shard_games):
        say(
            f"gen: --shard-games applies from game {layout.extent:,}; earlier shards are laid out",
            options.progress,
        )
    usual = game.players.usual_shard_games(dataset.manifest, goal - layout.extent)
    layout.ask_for(Request(goal, options.shard_games or usual))
    return list(layout.shards(options.games))
