"""`rackmill plan gen`, `plan match` and `plan train`."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from cluster.placement import usable_cores
from engine.extras import require_extra
from rackmill.api.training import run_request
from rackmill.api.training_pilot import time_training
from rackmill.game_parts import Setup
from rackmill.options import (
    GenOptions,
    MatchOptions,
    PlanGenOptions,
    PlanMatchOptions,
    PlanTrainOptions,
    PriceOptions,
    TrainOptions,
)
from rackmill.pilots import Estimate, Ration, estimate
from rackmill.prices import Plan, Prices, priced
from rackmill.registry import for_game, game_of_players, takes_games_options
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.manifest import fresh_seed
from trainer.options import Tuning
from trainer.planning import new_record
from workers.nets.judges import Nets, Service


@takes_games_options(PlanGenOptions, like=GenOptions)
def plan_gen(options: PlanGenOptions, **added: Any) -> Estimate:
    """Price `generate` on `cores` like this machine's, which together cost `price` an hour."""
    game = game_of_players([options.player, options.opponent])
    # The pilot stores nothing, so these options only stand in for `out` and `games`.
    job = GenOptions.among(vars(options) | {"out": "", "games": 1})
    setup = game.players.set_up_games(for_game(game, job, added), None)
    return games_estimate(setup, options.games, options)


@takes_games_options(PlanMatchOptions, like=MatchOptions)
def plan_match(options: PlanMatchOptions, **added: Any) -> Estimate:
    """Price `match`. The rate and the pilot count games, and the bytes are those of `out`."""
    game = game_of_players([options.player, options.opponent])
    setup = game.players.set_up_match(for_game(game, MatchOptions.among(options), added), None)
    found = games_estimate(setup, 2 * options.pairs, options, keeps_games=False)
    return replace(found, bytes=found.bytes + sum(len(data) for _, data in setup.assets.values()))


@takes(PlanTrainOptions)
def plan_train(options: PlanTrainOptions) -> Plan:
    """Price `train` on `gpus` like this machine's, which together cost `price` an hour."""
    require_extra("train", "torch", "tensorboard")
    job = TrainOptions.among(vars(options) | {"out": "", "gpus": None, "workers": None})
    request = run_request(job)
    cost, _ = time_training(request, new_record(request), Tuning.among(options), options)
    cores = None if options.gpus else options.cores
    return priced([cost], None if options.price is None else Prices(options.price, cores=cores))


def games_estimate(
    setup: Setup,
    games: int,
    options: PriceOptions,
    sample: Dataset | None = None,
    keeps_games: bool = True,
) -> Estimate:
    """Estimates the cost of `games` games from a pilot, whose games go in `sample` if given."""
    game, ration = setup.game, Ration(options)
    manifest, game_format = setup.manifest(fresh_seed()), game.records.game_format
    nets, start_service = Nets.split(setup.models)
    judges = nets.judges(_rationed(start_service(None), ration) if start_service else None)
    player = game.players.shard_player(manifest, setup.assets, judges)
    meter = setup.luck.make_meter(manifest, setup.assets) if setup.luck else None

    def play(shard: Shard) -> pa.Table:
        rows = player(shard)
        if meter:
            meter(rows)  # only so that its time counts
        if sample:
            sample.write_games(
                game_format, shard, game_format.numbered(sample.manifest, shard, rows)
            )
        return rows if keeps_games else game.results.result_rows(setup.assets, rows)

    if setup.holds_gil:  # Ray runs a process per core; threads here would share the GIL
        options = replace(
            options, cores=options.cores or options.workers or usable_cores(), workers=1
        )
    stored = game_format if keeps_games else game.results.results_format
    shard_games = game.players.usual_shard_games(manifest, games)
    return estimate(play, _shard, stored, shard_games, games, options, ration)


def _rationed(service: Service, ration: Ration) -> Service:
    return lambda identity, rows: ration.judge(partial(service, identity), rows)


def _shard(first: int, games: int) -> Shard:
    return Shard(first, first + games - 1)
