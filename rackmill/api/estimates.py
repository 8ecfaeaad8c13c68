"""`rackmill plan gen`."""

from rackmill.options import GenOptions, PlanGenOptions
from rackmill.pilots import Estimate, estimate
from rackmill.registry import DEFAULT_GAME
from rackmill.signatures import takes
from schemas.layout import Shard
from schemas.manifest import fresh_seed
from workers.nets.judges import Nets


@takes(PlanGenOptions)
def plan_gen(options: PlanGenOptions) -> Estimate:
    """Price `generate` on `cores` like this machine's, which together cost `price` an hour."""
    game = DEFAULT_GAME
    # The pilot stores nothing, so these options only stand in for `out` and `games`.
    setup = game.set_up_games(GenOptions.among(vars(options) | {"out": "", "games": 1}), None)
    manifest, (nets, service) = setup.manifest(fresh_seed()), Nets.split(setup.models)
    play = game.player(manifest, setup.assets, nets.judges(service(None) if service else None))
    shard_games = game.usual_shard_games(manifest, options.games)
    return estimate(play, _shard, game.format, shard_games, options.games, options)


def _shard(first: int, games: int) -> Shard:
    return Shard(first, first + games - 1)
