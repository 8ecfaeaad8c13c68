"""The stages that measure a net, and decide whether it replaces its parent."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from rackmill.api.estimates import games_estimate
from rackmill.api.matches import play_match
from rackmill.game import Game
from rackmill.game_parts import Setup
from rackmill.options import MatchOptions, PlanRunOptions
from rackmill.prices import Cost
from rackmill.progress import say
from rackmill.recipes.game_stages import playing_cost
from rackmill.recipes.workspace import Workspace
from rackmill.results import MatchResult
from rackmill.stages import GameStage, Site, Stage
from schemas.pipelines import PipelineFolder


@dataclass(frozen=True, kw_only=True)
class TrainedNet:
    name: str  # its folder
    parent: str | None
    against: dict[str, MatchResult]  # by opponent
    against_parent: MatchResult | None
    grades: dict[str, Any]  # of a recipe with [grade]
    promoted: bool
    reason: str | None  # why it was not promoted


@dataclass
class MatchStage(Stage):
    game: Game
    options: MatchOptions
    player: Callable[[], str]
    parent: Callable[[], str] | None = None  # if set, gives the opponent
    has_given_net: bool = False  # if False, no net exists yet, so `check` uses the opponent twice
    result: MatchResult | None = None

    def check(self, site: Site) -> None:
        job, stand_in = self._job(), replace(self.options, player=self.options.opponent)
        self._set_up(job if self.has_given_net else stand_in)

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        setup, games = self._set_up(self._job()), 2 * (self.options.pairs or 0)
        found = games_estimate(setup, games, pilot, keeps_games=self.options.keep_games)
        cost = playing_cost(self, found, setup, games, pilot)
        may_stop = "every pair is played" if self.options.sprt else None
        return [cost._replace(assumed=cost.assumed or may_stop)]

    def run(self, site: Site) -> None:
        self.result = play_match(self.game, site.given_to(self._job()))

    def _job(self) -> MatchOptions:
        opponent = self.parent() if self.parent else self.options.opponent
        return replace(self.options, player=self.player(), opponent=opponent)

    def _set_up(self, options: MatchOptions) -> Setup:
        return self.game.players.set_up_match(options, None)


@dataclass
class Gate(Stage):
    """Decides whether a net replaces its parent, and stores that verdict with its results."""

    space: Workspace
    net: str
    matches: dict[str, MatchStage] = field(default_factory=dict)  # by opponent
    duel: MatchStage | None = None
    grading: GameStage | None = None
    result: TrainedNet | None = None

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        return []

    def run(self, site: Site) -> None:
        recipe, earlier = self.space.recipe, self.space.verdicts_before(self.net)
        against = {spec: match.result for spec, match in self.matches.items() if match.result}
        parent, duel, reason = None, self.duel.result if self.duel else None, None
        if duel:
            parent = self.space.parent_of(self.net)
            reason = why_not_above_parent(duel)
            for opponent in self._opponents_that_count():
                (theirs,) = (
                    each["against"][opponent] for each in earlier if each["name"] == parent
                )
                reason = reason or why_below_parent(opponent, asdict(against[opponent]), theirs)
            verdict = (
                f"does not replace {parent}, since {reason}" if reason else f"replaces {parent}"
            )
            say(f"run: {self.net} {verdict}", site.progress)
        self.result = TrainedNet(
            name=self.net,
            parent=parent,
            against=against,
            against_parent=duel,
            grades=self.grading.result if self.grading else {},
            promoted=not reason,
            reason=reason,
        )
        nets = [*earlier, asdict(self.result)]
        PipelineFolder(self.space.store.location).write_results(
            {"recipe": recipe.written, "nets": nets}
        )

    def _opponents_that_count(self) -> list[str]:
        """Lists the opponents against which the net must do as well as its parent."""
        gate, baseline = self.space.recipe.top.gate, self.space.recipe.game.recipes.baseline
        if gate == "pool":
            return list(self.matches)
        return [baseline] if baseline and gate == "both" else []


def why_not_above_parent(duel: MatchResult) -> str | None:
    # The margin is at least 3 / pairs, since a few pairs that all end alike have zero variance.
    score = duel.adjusted or duel
    margin = max(score.ci95 or 0, 3 / duel.pairs)
    if duel.verdict == "not better":
        return "the sequential test found it no better than its parent"
    if duel.verdict != "better" and score.win_rate - margin <= 0.5:
        won = f"{score.win_rate:.2%} +/- {100 * margin:.2f}"
        return f"it won {won} against its parent, which is not clearly above 50%"
    return None


def why_below_parent(
    opponent: str, ours: Mapping[str, Any], parents: Mapping[str, Any]
) -> str | None:
    """Returns a reason if the net did significantly worse than its parent against `opponent`.

    Each match's win rate is the one adjusted for luck, if it has that.
    """
    ours, parents = (each.get("adjusted") or each for each in (ours, parents))
    if ours["win_rate"] >= parents["win_rate"] - math.hypot(
        ours["ci95"] or 0, parents["ci95"] or 0
    ):
        return None
    rates = f"it won {ours['win_rate']:.2%}, and its parent {parents['win_rate']:.2%}"
    return f"against {opponent} {rates}"
