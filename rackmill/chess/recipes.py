"""What chess adds to recipes: the stage that grades a net on people's moves."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from cluster.placement import usable_cores
from engine.options import Options
from rackmill.chess.grading import USUAL_POSITIONS, grade_on_games
from rackmill.chess.options import ChessGrading
from rackmill.grades import BaseGrade
from rackmill.options import PlanRunOptions
from rackmill.prices import Cost
from rackmill.stages import GameStage, NetSpec, Site
from schemas.dataset import Dataset

_PILOT_SIZES = (10, 100, 1000)  # in positions


class GradeStage(GameStage):
    OPTIONS = ChessGrading

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        for positions in _PILOT_SIZES:
            started = time.perf_counter()
            graded = self._grades(Site(local=True, workers=1), positions)["all"].positions
            if (seconds := time.perf_counter() - started) > pilot.pilot_seconds / 10:
                break
        wanted, cores = self.options.positions or USUAL_POSITIONS, pilot.cores or usable_cores()
        return self.costs(seconds * wanted / graded / cores / 3600)

    def run(self, site: Site) -> None:
        self.result = self._grades(site, self.options.positions)

    def _grades(self, site: Site, positions: int | None) -> Mapping[str, BaseGrade]:
        player = f"net:{self.net()}"
        asked = site.given_to(self.options, player=player, labels=self.dataset, positions=positions)
        return grade_on_games(asked).players[player].grades


shared_options: type[Options] = Options
baseline: str | None = None
match_player: type[NetSpec] = NetSpec
self_player: type[NetSpec] | None = None
stages: Mapping[str, type[GameStage]] = {"grade": GradeStage}
overrides: Mapping[str, Sequence[str]] = {}


def shared_values(
    written: dict[str, Any], flags: Mapping[str, Any], games: Dataset | None, is_given: bool
) -> dict[str, Any]:
    return {}
