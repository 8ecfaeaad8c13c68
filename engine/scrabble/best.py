"""The settings of the player `best`, for each budget and phase. See docs/search.md."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.sim import INFERENCE

MAX_NODES = 10**9
_ANY_BAG = 1000
_SMALL_BUDGET, _LARGE_BUDGET = 2000, 100_000
_FROM_STATIC_PLAY = core.Inference(1, 2)


class EndgameSearch(NamedTuple):
    """How a rollout searches an endgame. See `EndgameLimits` in core/search/endgame.h."""

    plies: int
    moves: int
    width: int
    greedy_replies: bool = False

    def native(self) -> core.EndgameLimits:
        limits = core.EndgameLimits()
        limits.plies, limits.moves, limits.width = self.plies, self.moves, self.width
        limits.best, limits.greedy_replies = 1, self.greedy_replies
        if not self.greedy_replies:
            limits.worst = -1
        return limits


@dataclass(frozen=True)
class Phase:
    """The settings for up to `bag` tiles in the bag."""

    bag: int
    gap: int  # a candidate is at most this many points behind the best static equity
    net_error: float  # on the gap between two moves, in an even game
    prior_deals: int  # the net's figure for a move counts as this many deals
    endgame: EndgameSearch
    top: int = 300  # how many candidates the net ranks
    field: int = 80  # how many of those may race
    plies: int = 2
    rollout_top: int = 1  # the net chooses a rollout's moves among this many
    inference: core.Inference = INFERENCE

    def native(self, net: NativeNet, nodes: int, is_version_1: bool = False) -> core.BestPhase:
        rules = core.RolloutRules(self.plies, net.native, self.rollout_top)
        rules.endgame, rules.repeats_by_order = self.endgame.native(), is_version_1
        race = core.RaceSettings(nodes, self.field, self.net_error, self.prior_deals, rules)
        return core.BestPhase(self.bag, self.top, self.gap, self.inference, race)


_AGAINST_GREEDY = EndgameSearch(plies=1, moves=40, width=3, greedy_replies=True)


def best_player(
    net: NativeNet, nodes: int, exploits: bool = False, seed: int = 0
) -> core.BestPlayer:
    phases = _phases(nodes)
    if exploits:
        phases = [
            replace(phase, endgame=_AGAINST_GREEDY, rollout_top=1, inference=_FROM_STATIC_PLAY)
            for phase in phases
        ]
    budget = core.EndgameBudget(nodes // 4, nodes // 4)
    return core.BestPlayer([phase.native(net, nodes) for phase in phases], budget, seed)


def _phases(nodes: int) -> list[Phase]:
    """A larger budget buys truer rollouts, once their noise is no longer the greater error."""
    is_small, is_large = nodes < _SMALL_BUDGET, nodes >= _LARGE_BUDGET
    endgame = EndgameSearch(3, 300, 6) if is_large else EndgameSearch(2, 120, 4)
    usual = Phase(_ANY_BAG, 14, 0.015, 50, endgame, top=min(max(nodes // 16, 50), 600))
    # An opponent who searches departs further from static equity late in the game.
    late = replace(usual, gap=70, inference=core.Inference(4, 2))
    phases = [
        replace(late, bag=7, net_error=0.12, prior_deals=16, rollout_top=1 if is_small else 4),
        replace(late, bag=14, net_error=0.045, prior_deals=22),
        replace(usual, bag=35, net_error=0.025, prior_deals=40),
        usual,
    ]
    if is_large:
        phases = [
            replace(phases[0], rollout_top=8, field=200),
            replace(phases[1], rollout_top=4),
            replace(phases[2], plies=4, net_error=0.031, prior_deals=70),
            replace(phases[3], plies=4, net_error=0.017, prior_deals=90),
        ]
    return phases


def best_player_version_1(net: NativeNet, nodes: int) -> core.BestPlayer:
    """The search of the jobs that name no version. It repeats their stored games."""
    trust = [(7, 70, 0.14, 12), (14, 70, 0.04, 25), (_ANY_BAG, 14, 0.015, 80)]
    phases = (Phase(*each, _AGAINST_GREEDY, inference=core.Inference(2, 4)) for each in trust)
    natives = [phase.native(net, nodes, is_version_1=True) for phase in phases]
    return core.BestPlayer(natives, core.EndgameBudget(0, nodes // 8), None)
