"""The settings of the player `best`, for each budget and phase. See docs/search.md."""

from dataclasses import dataclass, replace
from functools import partial

from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.search import OUTCOME_ONLY, EndgameLimits
from engine.scrabble.sim import INFERENCE, INFERENCE_STEPS

MAX_NODES = 10**9
_ANY_BAG = 1000
_SMALL_BUDGET, _MEDIUM_BUDGET, _LARGE_BUDGET = 5000, 30_000, 100_000
_FROM_STATIC_PLAY = core.Inference(regret=1, steps=INFERENCE_STEPS)
# An opponent who searches departs further from static equity late in the game.
_FROM_LATE_PLAY = core.Inference(regret=4, steps=INFERENCE_STEPS)

# How rollouts search an endgame. Trying more moves mends more errors than looking further does.
_AGAINST_GREEDY = EndgameLimits(plies=1, best=1, moves=40, width=3, greedy_replies=True)
_SHALLOW = OUTCOME_ONLY._replace(plies=2, moves=120, width=10)
_DEEP = OUTCOME_ONLY._replace(plies=3, moves=200, width=10)
_NEARLY_EXACT = OUTCOME_ONLY._replace(plies=4, moves=600, width=20)


@dataclass(frozen=True)
class Phase:
    """The settings for up to `bag` tiles in the bag."""

    bag: int
    gap: int  # a candidate is at most this many points behind the best static equity
    net_error: float  # on the gap between two moves, in an even game
    prior_deals: int  # the net's figure for a move counts as this many deals
    endgame: EndgameLimits
    top: int = 300  # how many candidates the net ranks
    field: int = 80  # how many of those may race
    plies: int = 2
    rollout_top: int = 1  # the net chooses a rollout's moves among this many
    rollout_nodes: int = 5  # about what one rollout costs
    inference: core.Inference = INFERENCE

    def native(self, net: NativeNet, nodes: int, is_version_1: bool = False) -> core.BestPhase:
        rules = core.RolloutRules(self.plies, net.native, self.rollout_top)
        rules.endgame, rules.repeats_by_order = self.endgame.native, is_version_1
        trust = self.net_error, self.prior_deals
        race = core.RaceSettings(nodes, self.field, *trust, self.rollout_nodes, rules)
        return core.BestPhase(self.bag, self.top, self.gap, self.inference, race)


def best_player(
    net: NativeNet, nodes: int, exploits: bool = False, seed: int = 0
) -> core.BestPlayer:
    phases = _phases(nodes)
    if exploits:
        greedy = partial(replace, endgame=_AGAINST_GREEDY, inference=_FROM_STATIC_PLAY)
        phases = [greedy(phase, rollout_top=1, rollout_nodes=6) for phase in phases]
    # An endgame's nodes are slower than a rollout's, so it gets fewer.
    budget = core.EndgameBudget(nodes // 4, nodes // 4)
    return core.BestPlayer([phase.native(net, nodes) for phase in phases], budget, seed)


def _phases(nodes: int) -> list[Phase]:
    """More accurate rollouts cost more, so they pay only when the budget allows many deals."""
    top = min(max(nodes // 16, 50), 600)
    early = Phase(_ANY_BAG, gap=14, net_error=0.015, prior_deals=50, endgame=_SHALLOW, top=top)
    middle = replace(early, bag=35, net_error=0.025, prior_deals=40)
    late = replace(early, gap=70, inference=_FROM_LATE_PLAY, rollout_nodes=10)
    late = replace(late, bag=14, net_error=0.045, prior_deals=22)
    last = replace(late, bag=7, net_error=0.12, prior_deals=16)
    if nodes < _SMALL_BUDGET:
        return [last, late, middle, early]
    # A tiny bag has so few deals that the errors of their endgames do not average out.
    tiny = replace(last, bag=2, endgame=_DEEP, rollout_top=8, rollout_nodes=45)
    if nodes >= _MEDIUM_BUDGET:
        tiny = replace(tiny, endgame=_NEARLY_EXACT, rollout_nodes=150)
    if nodes < _LARGE_BUDGET:
        return [tiny, replace(last, rollout_top=4, rollout_nodes=25), late, middle, early]
    return [
        replace(tiny, field=200),
        replace(last, endgame=_DEEP, rollout_top=8, rollout_nodes=45, field=200),
        replace(late, endgame=_DEEP, rollout_top=4, rollout_nodes=25),
        replace(middle, endgame=_DEEP, plies=4, net_error=0.031, prior_deals=70),
        replace(early, endgame=_DEEP, plies=4, net_error=0.017, prior_deals=90),
    ]


def best_player_version_1(net: NativeNet, nodes: int) -> core.BestPlayer:
    """The search of the jobs that name no version. It repeats their stored games."""
    trust = [(7, 70, 0.14, 12), (14, 70, 0.04, 25), (_ANY_BAG, 14, 0.015, 80)]
    inference = core.Inference(regret=2, steps=4)
    phases = (Phase(*each, _AGAINST_GREEDY, inference=inference) for each in trust)
    natives = [phase.native(net, nodes, is_version_1=True) for phase in phases]
    return core.BestPlayer(natives, core.EndgameBudget(0, nodes // 8), None)
