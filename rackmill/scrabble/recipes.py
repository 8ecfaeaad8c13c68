"""What Scrabble adds to recipes: a lexicon, HastyBot, and the stages that label games."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cluster.placement import usable_cores
from engine.options import Options, count
from engine.scrabble.players import is_native, read_player
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import BUILTIN, Lexicon
from rackmill.options import PlanRunOptions, PriceOptions
from rackmill.prices import Cost
from rackmill.scrabble.estimates import plan_sim
from rackmill.scrabble.labelling import label, side_table_of
from rackmill.scrabble.options import LabelOptions, LexiconOptions, PlanSimOptions, SimOptions
from rackmill.scrabble.simulation import settings_and_net, settings_of, sim
from rackmill.stages import GameStage, NetSpec, Site
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES

_PARENT = "parent"  # as a sim's model, the best net so far
_PILOT_GAMES, _PILOT_LABELS = 1000, 500


class MatchPlayer(NetSpec):
    top: int | None = count("")

    def spec_of(self, net: str) -> str:
        return _checked(f"net:{net},top={self.top}" if self.top else f"net:{net}")


class SelfPlayer(MatchPlayer):
    nodes: int | None = count("")

    def spec_of(self, net: str) -> str:
        return _checked(f"best:{net},nodes={self.nodes}") if self.nodes else super().spec_of(net)


def _checked(spec: str) -> str:
    read_player(spec)
    return spec


class LabelStage(GameStage):
    OPTIONS = LabelOptions

    def check(self, site: Site) -> None:
        Dataset(self.dataset).check_has_results()

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        dataset, table = Dataset(self.dataset), side_table_of(self.options)
        largest = max(dataset.shards(), key=lambda shard: shard.games)
        games, assets = (
            dataset.read_games(GAMES, largest).rows[:_PILOT_GAMES],
            dataset.read_assets(),
        )
        started, scale = time.perf_counter(), dataset.layout().goal / len(games)
        size = len(table.format.encode(table.rows(assets, games), {}))
        hours = scale * (time.perf_counter() - started) / (pilot.cores or usable_cores()) / 3600
        return self.costs(hours, round(scale * size))

    def run(self, site: Site) -> None:
        label(**vars(site.given_to(self.options, dataset=self.dataset)))


class SimStage(GameStage):
    OPTIONS = SimOptions

    def check(self, site: Site) -> None:
        words = Lexicon(Dataset(self.dataset).read_assets())
        WinTable.load(self.options.win_table, words.tiles)
        if self.options.model == _PARENT:
            settings = settings_of(self.options.given()).with_net(is_native(self.net()))
        else:
            settings, _ = settings_and_net(self.options.given(), words)
        if self.options.win_table:
            settings.check_uses_win_table()

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        asked = vars(self._job()) | vars(PriceOptions.among(pilot)) | {"dataset": self.dataset}
        found = plan_sim(**vars(PlanSimOptions.among(asked)))
        if self.options.thin:  # learning from these takes much of the time, so leave a sample
            self.result = sim(
                **vars(replace(self._job(), positions=_PILOT_LABELS, local=True))
            ).path
        return self.costs(found.hours, found.bytes)

    def run(self, site: Site) -> None:
        self.result = sim(**vars(site.given_to(self._job()))).path

    def _job(self) -> SimOptions:
        job = SimOptions.among(self.options)
        model = self.net() if job.model == _PARENT else job.model
        return replace(job, source=self.dataset, name=self.name, seed=self.seed, model=model)


shared_options: type[Options] = LexiconOptions
baseline: str | None = "hasty"
match_player: type[NetSpec] = MatchPlayer
self_player: type[NetSpec] | None = SelfPlayer
stages: Mapping[str, type[GameStage]] = {"label": LabelStage, "sim": SimStage}
overrides: Mapping[str, Sequence[str]] = {
    "dataset": ("lexicon", "leaves", "tiles"),
    "selfplay.nodes": ("selfplay.top", "selfplay.endgame_plies"),
}


def shared_values(
    written: dict[str, Any], flags: Mapping[str, Any], games: Dataset | None, is_given: bool
) -> dict[str, Any]:
    if "lexicon" in flags:  # drop the recipe's leaves and tiles along with its lexicon
        return dict(flags)
    is_unnamed = not flags and written.get("lexicon", BUILTIN) == BUILTIN
    if games and (
        is_given or (is_unnamed and games.manifest.assets["lexicon"].name != f"{BUILTIN}.kwg")
    ):
        return written | {"lexicon": games.location, **flags}
    return written | dict(flags)
