"""The stages that make a net."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from cluster.placement import Placement
from cluster.ranks import Ranks, check_local_gpus, local_gpus
from cluster.runner import is_on_cluster
from engine.errors import InputError
from labelers.holdout import ONE_IN
from rackmill.api.exporting import export
from rackmill.api.nets import net_info, stored_net
from rackmill.api.training import run_request, train
from rackmill.api.training_pilot import time_training
from rackmill.options import PlanRunOptions, TrainOptions
from rackmill.prices import Cost
from rackmill.progress import say
from rackmill.recipes.workspace import Workspace
from rackmill.stages import GameStage, Site, Stage
from schemas.stores.locations import open_store
from trainer.checkpoints import Checkpoint, save_checkpoint
from trainer.options import Tuning
from trainer.planning import RunRequest, new_record
from trainer.problem import distiller_of
from trainer.record import RANKING_HEAD, RunRecord
from trainer.stream.mix import check_compatible


@dataclass
class TrainStage(Stage):
    options: TrainOptions
    parent: Callable[[], str] | None = None  # for a fine-tune, the run of the best net so far
    sims: GameStage | None = None

    def check(self, site: Site) -> None:
        if not is_on_cluster(placement := Placement.among(self._job(site))):
            check_local_gpus(Ranks(self.options.gpus, replace(placement, local=True, address=None)))
        _, record = self._rehearsed(site)
        weightless = Checkpoint(record, 0, 0, False, {}, {}, {}, {}, {})
        save_checkpoint(open_store(self.options.out), weightless)

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        request, record = self._rehearsed(Site(local=True))
        cost, checkpoint = time_training(request, record, Tuning.among(self.options), pilot)
        save_checkpoint(open_store(self.options.out), checkpoint)
        assumed = "the sim labels take no time" if self.sims and not request.sims else None
        if (self.options.workers or 1) > 1:
            assumed = f"{self.options.workers} workers share one machine, and are as fast as one"
        return self.costs(cost.hours, cost.bytes, assumed or cost.assumed)

    def repeating(self, first: Cost) -> Cost:
        return super().repeating(first)._replace(bytes=first.bytes)

    def run(self, site: Site, follow: bool | None = None) -> None:
        sims = self.sims.result if self.sims else None
        job = replace(self._job(site), sims=sims, follow=follow)
        # Train a single rank in this process, since Ray Train is slow to start another.
        is_one_rank_here = (
            not is_on_cluster(Placement.among(job))
            and (job.workers or job.gpus or local_gpus()) <= 1
        )
        train(**vars(replace(job, local=True, address=None) if is_one_rank_here else job))

    def _job(self, site: Site) -> TrainOptions:
        init = self.parent() if self.parent else self.options.init
        return site.given_to(self.options, workers=self.options.workers, init=init)

    def _rehearsed(self, site: Site) -> tuple[RunRequest, RunRecord]:
        """Plans the run for datasets that have reached their goals.

        It has sim labels only if their stage's estimate left a sample.
        """
        shares = dict(self.options.head_shares or {})
        sample, labels = (self.sims.result, self.sims.options.positions) if self.sims else (None, 0)
        if self.sims and not sample:
            shares.pop(RANKING_HEAD, None)
        request = run_request(
            replace(self._job(site), head_shares=shares or None, ranking_loss=None, sims=sample)
        )
        if self.sims:
            distiller_of(request.problem, self.options.ranking_loss)
        check_compatible(request.datasets, request.problem.asset_roles)
        goals = (dataset.layout().goal for dataset in request.datasets)
        return request, new_record(request, [goal - goal // ONE_IN for goal in goals], labels)


@dataclass
class ExportStage(Stage):
    space: Workspace
    net: str

    def check(self, site: Site) -> None:
        """Exports the recipe's `net` now, since later stages may take their lexicon from it."""
        self.space.file_of(self.net)
        if self.space.is_given(self.net):
            self.run(site)

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        say("plan: a whole export, which may take a minute", pilot.progress)
        started = time.perf_counter()
        self.run(Site(local=True))
        size = sum(
            each.size for each in self.space.store.entries(self.net).values() if not each.is_folder
        )
        return self.costs((time.perf_counter() - started) / 3600, size)

    def run(self, site: Site) -> None:
        space, store = self.space, self.space.store
        played = f"{self.net}/net{space.playing_suffix}"
        formats = [f"{self.net}/net{suffix}" for suffix in space.recipe.problem.model_suffixes]
        if space.is_given(self.net):
            self._take_given_net(formats[0])
        for other in set(formats) - {played}:
            self._set_aside_matches_of(other, site.progress)
        self._set_aside_if_damaged(played, site.progress)
        for file in (played, formats[0]):
            if not store.exists(file):
                export(space.run_of(self.net), space.path(file), **site.where())

    def _take_given_net(self, file: str) -> None:
        space = self.space
        if (given := stored_net(space.run_of(self.net))).file:
            space.store.publish_new(file, given.file)
        elif space.store.exists(file) and net_info(space.path(file)).checkpoint != given.checksum:
            raise InputError(f"{space.store.location} began with another net; choose another --out")

    def _set_aside_matches_of(self, file: str, progress: bool) -> None:
        identity = self._identity(file)
        for match in self.space.matches_of(self.net):
            if identity and identity in match.manifest.settings["player"]:
                match.store.set_aside(match.store.files_in_use())
                say(f"run: {match.location} is played again, in another format", progress)

    def _set_aside_if_damaged(self, file: str, progress: bool) -> None:
        """Sets an exported net aside if it does not load, or is not what played its matches."""
        identity, store = self._identity(file), self.space.store
        players = [match.manifest.settings["player"] for match in self.space.matches_of(self.net)]
        if store.exists(file) and not (identity and all(identity in each for each in players)):
            old = store.set_aside([file])[file]
            say(f"run: {file} is damaged, so it is exported again; the old one is {old}", progress)

    def _identity(self, file: str) -> str | None:
        if self.space.store.exists(file):
            with suppress(InputError):
                return net_info(self.space.path(file)).identity
        return None
