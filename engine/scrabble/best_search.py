"""Runs the search of `best` on single positions, to a budget in nodes or in seconds."""

import time
from collections.abc import Sequence

from engine.scrabble.best import MAX_NODES, best_player
from engine.scrabble.native import core
from engine.scrabble.native_net import NativeNet
from engine.scrabble.position import Move, Situation
from engine.scrabble.sim import SimmedMove

_SLOW_NODES_A_SECOND = 5000  # assumed until a search has been timed
_FEWEST_TIMED_NODES = 500


class BestSearch:
    """It uses the workspace's scratch space, so only one caller may use it at a time."""

    def __init__(self, workspace: core.Workspace, net: NativeNet, exploits: bool = False) -> None:
        self._workspace, self._net, self._exploits = workspace, net, exploits
        # The speed with tiles in the bag, and with none. An endgame is searched on one thread.
        self._nodes_a_second: dict[bool, float] = {}

    def run(
        self,
        situation: Situation,
        nodes: int,
        shown: int = 1,
        named: Sequence[Move] = (),
        seed: int = 0,
    ) -> list[SimmedMove]:
        """Returns at least the best `shown` moves and the `named` ones, best first.

        With an empty bag it returns one move.
        """
        player = best_player(self._net, nodes, self._exploits, seed)
        first_node, started = self._workspace.nodes(), time.perf_counter()
        found = player.search(self._workspace, situation.native, shown, [m.native for m in named])
        if (spent := self._workspace.nodes() - first_node) >= _FEWEST_TIMED_NODES:
            speed, has_bag = spent / (time.perf_counter() - started), situation.position.bag > 0
            self._nodes_a_second[has_bag] = (self._nodes_a_second.get(has_bag, speed) + speed) / 2
        return SimmedMove.all_of(found)

    def nodes_in(self, seconds: float, situation: Situation) -> int:
        """Returns how many nodes take about that long, at the speed of the recent searches."""
        has_bag = situation.position.bag > 0
        if has_bag and has_bag not in self._nodes_a_second:
            self.run(situation, max(min(round(seconds * _SLOW_NODES_A_SECOND / 5), 5000), 1), 2)
        speed = self._nodes_a_second.get(has_bag, _SLOW_NODES_A_SECOND)
        return round(min(max(seconds * speed, 1), MAX_NODES))
