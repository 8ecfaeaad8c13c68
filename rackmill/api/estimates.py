"""`rackmill plan gen`, `plan match` and `plan train`."""

import tempfile
from dataclasses import replace

from engine.extras import require_extra
from rackmill.api.training_pilot import TrainingPilot
from rackmill.game import Setup
from rackmill.options import (
    GenOptions,
    MatchOptions,
    PlanGenOptions,
    PlanMatchOptions,
    PlanTrainOptions,
    PriceOptions,
)
from rackmill.pilots import Estimate, Plan, estimate, priced
from rackmill.registry import GAMES, game_of, game_of_players, problem_with_preset
from rackmill.signatures import takes
from rackmill.sources import split_sources
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.manifest import fresh_seed
from trainer.options import RunOptions, Tuning
from trainer.planning import RunRequest, new_record
from workers.games import match_player
from workers.nets.judges import Nets


@takes(PlanGenOptions)
def plan_gen(options: PlanGenOptions) -> Estimate:
    """Price `generate` on `cores` like this machine's, which together cost `price` an hour."""
    game = game_of_players([options.player, options.opponent])
    # The pilot stores nothing, so these options only stand in for `out` and `games`.
    setup = game.set_up_games(GenOptions.among(vars(options) | {"out": "", "games": 1}), None)
    return _games_estimate(setup, options.games, options)


@takes(PlanMatchOptions)
def plan_match(options: PlanMatchOptions) -> Estimate:
    """Price `match`. The rate and the pilot count games, and the bytes are those of `out`."""
    game = game_of_players([options.player, options.opponent])
    setup = game.set_up_match(MatchOptions.among(options), None)
    found = _games_estimate(setup, 2 * options.pairs, options, keeps_games=False)
    return replace(found, bytes=found.bytes + sum(len(data) for _, data in setup.assets.values()))


@takes(PlanTrainOptions)
def plan_train(options: PlanTrainOptions) -> Plan:
    """Price `train` on `gpus` like this machine's, which together cost `price` an hour."""
    require_extra("train", "torch", "tensorboard")
    datasets = [Dataset(path) for path in split_sources(options.datasets)[0]]
    problem = problem_with_preset(game_of(datasets[0]), options.preset)
    record = new_record(RunRequest(problem, datasets, RunOptions.among(options).given()))
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        pilot = TrainingPilot.of(
            problem, options.datasets, record, Tuning.among(options), scratch, options
        )
    return priced([pilot.stage("train", record)], options.price)


def _games_estimate(
    setup: Setup, games: int, options: PriceOptions, keeps_games: bool = True
) -> Estimate:
    game = GAMES[setup.game]
    manifest, (nets, service) = setup.manifest(fresh_seed()), Nets.split(setup.models)
    summarize, stored = (None, game.format) if keeps_games else (game.results, game.results_format)
    judged_by = service(None) if service else None
    play = match_player(manifest, setup.assets, game.player, summarize, nets, judged_by)
    return estimate(play, _shard, stored, game.usual_shard_games(manifest, games), games, options)


def _shard(first: int, games: int) -> Shard:
    return Shard(first, first + games - 1)
