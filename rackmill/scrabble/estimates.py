"""`rackmill plan sim`."""

from functools import partial

import numpy as np

from engine.errors import InputError
from engine.scrabble.replay import Turns
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from labelers.holdout import Holdout
from labelers.scrabble.sim_plan import BLOCK_POSITIONS, chosen_shares, passing_turns
from labelers.scrabble.sims import SimLabeller, SimUnit
from rackmill.pilots import Estimate, Ration, estimate
from rackmill.scrabble.options import PlanSimOptions
from rackmill.scrabble.simulation import settings_and_net
from rackmill.signatures import takes
from schemas.layout import Shard
from schemas.manifest import fresh_seed
from schemas.scrabble.games import GAMES, open_games
from schemas.scrabble.sims import NET_ROLE, PLAN, sims_format


@takes(PlanSimOptions)
def plan_sim(options: PlanSimOptions) -> Estimate:
    """Price `sim` on `cores` like this machine's, which together cost `price` an hour."""
    opened, random = open_games(options.dataset), np.random.default_rng()
    words = Lexicon(opened.read_assets())
    settings, net = settings_and_net(options.given(), words)
    for shard in opened.shards():
        games = opened.read_games(GAMES, shard).rows
        turns = Turns(words.tiles, games)
        passing = passing_turns(options, Holdout(GAMES).mask(opened, games), turns)
        if len(passing.game):
            break
    else:
        raise InputError(f"{opened.location} has no position that passes the filters")
    shares = chosen_shares(options, turns, passing)
    picks = random.choice(np.transpose(passing), BLOCK_POSITIONS, p=shares / shares.sum())
    assets = words.assets | {"win_table": WinTable.load().file}
    assets |= {NET_ROLE: net.file} if net and net.file else {}
    ration = Ration(options)
    judge = partial(ration.judge, net.model.evaluator()) if net and net.model else None
    label = SimLabeller(assets, settings, fresh_seed(), judge)

    def unit_of(first: int, size: int) -> SimUnit:
        numbers = np.arange(first, first + size)
        game, turn = picks[numbers % len(picks)].T
        keys = {"game_id": games["game_id"].take(game), "turn": turn, "cgp": [""] * size}
        return SimUnit.of(Shard(0, 0), PLAN.table({"position": numbers, **keys}), games)

    return estimate(
        label,
        unit_of,
        sims_format(settings.thin),
        BLOCK_POSITIONS,
        options.positions,
        options,
        ration,
    )
