"""The stages that make games."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from cluster.placement import Placement, usable_cores
from cluster.runner import gpus_at
from engine.errors import InputError, TimeLimitError
from engine.files import FilePath
from rackmill.api.estimates import games_estimate
from rackmill.api.generation import generate_games
from rackmill.api.importing import Keeper, files_of, import_files
from rackmill.game import Game
from rackmill.game_parts import Setup
from rackmill.options import GenOptions, ImportOptions, PlanRunOptions
from rackmill.pilots import Estimate
from rackmill.prices import Cost, Machines
from rackmill.progress import say
from rackmill.stages import Site, Stage
from schemas.dataset import Dataset
from schemas.layout import Request
from schemas.manifest import IMPORTED, fresh_seed

_CORES_LIKE_A_GPU = 2000  # for a transformer at play; `plan` prints it as an assumption
_SAMPLE_GAMES = 1000


@dataclass
class GenStage(Stage):
    game: Game
    options: GenOptions
    player: Callable[[], str] | None = None  # for self-play, the best net so far
    has_given_net: bool = False  # whether the recipe names a `net`, which `check` can then open

    def check(self, site: Site) -> None:
        job = self._job()
        setup = self.game.players.set_up_games(job if self.has_given_net else self.options, None)
        _stand_in(job.out, setup, job.games)

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        setup, games = self.game.players.set_up_games(self._job(), None), self.options.games
        found = games_estimate(setup, games, pilot, Dataset(self.options.out))
        return [playing_cost(self, found, setup, games, pilot, self.options.shard_games)]

    def run(self, site: Site) -> None:
        generate_games(self.game, site.given_to(self._job()))

    def games_stored(self) -> int:
        dataset = Dataset.find(self.options.out)
        return sum(shard.games for shard in dataset.shards()) if dataset else 0

    def _job(self) -> GenOptions:
        return replace(self.options, player=self.player()) if self.player else self.options


@dataclass
class MoreGamesStage(GenStage):
    """Adds games to the dataset of an earlier stage, which has checked the options."""

    new_games: int = 0

    def check(self, site: Site) -> None:
        pass

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        setup = self.game.players.set_up_games(self.options, None)
        found = games_estimate(setup, self.new_games, pilot, keeps_games=True)
        return [playing_cost(self, found, setup, self.new_games, pilot, self.options.shard_games)]


@dataclass
class ImportStage(Stage):
    game: Game
    options: ImportOptions

    def check(self, site: Site) -> None:
        setup, importer = self.game.importing.set_up_import(self.options, None)
        if missing := [f for f in files_of(self.game, self.options, importer) if not f.is_file()]:
            raise InputError(f"there is no file {missing[0]}")
        _stand_in(self.options.out, _as_imported(setup), _SAMPLE_GAMES)

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        say(f"plan: a pilot of {pilot.pilot_seconds:g} s of the import", pilot.progress)
        options = replace(
            self.options, local=True, workers=pilot.workers, shard_games=_SAMPLE_GAMES
        )
        setup, importer = self.game.importing.set_up_import(options, None)
        files, sample = files_of(self.game, options, importer), Dataset(options.out)
        keeper = Keeper(self.game, options.out, sample.manifest, setup.assets)
        started, bytes_read = time.monotonic(), list[int]()

        def on_read(count: int) -> None:
            if keeper.games and time.monotonic() - started > pilot.pilot_seconds:
                raise TimeLimitError
            bytes_read.append(count)

        with suppress(TimeLimitError):
            importer.read(files, on_read, keeper)
        if not keeper.games:
            raise InputError(f"{files[0]} has no game that can be used; see rackmill import")
        scale = sum(file.stat().st_size for file in files) / sum(bytes_read)
        sample.layout().ask_for(Request(round(scale * keeper.games), _SAMPLE_GAMES))
        size = sum(entry.size for entry in sample.shards().values())
        return self.costs(scale * (time.monotonic() - started) / 3600, round(scale * size))

    def run(self, site: Site) -> None:
        found = import_files(self.game, site.given_to(self.options))
        causes = [f"{each.games:,} left out for {cause}" for cause, each in found.skipped.items()]
        say("; ".join([f"run: {found.games:,} games", *causes]), site.progress)


def playing_cost(
    stage: Stage,
    found: Estimate,
    setup: Setup,
    games: int,
    pilot: PlanRunOptions,
    shard_games: int | None = None,
) -> Cost:
    """Returns a stage's cost: bound by GPUs if its net uses them, else by one core per shard."""
    core_hours, here = found.hours * found.cores, gpus_at(Placement(local=True))
    gpus, assumed = pilot.gpus or here, None
    if stage.machines != Machines.TRAINER:
        size = shard_games or setup.game.players.usual_shard_games(setup.manifest(0), games)
        cores = 1 if setup.holds_gil and pilot.local else min(found.cores, math.ceil(games / size))
        hours = core_hours / cores
    elif here:
        hours = core_hours / (pilot.workers or usable_cores()) / gpus
        assumed = f"{gpus} GPUs scale perfectly from one" if gpus > 1 else None
    else:
        hours = core_hours / _CORES_LIKE_A_GPU / gpus
        assumed = f"a GPU plays as fast as {_CORES_LIKE_A_GPU:,} of these cores"
    return Cost(stage.name, stage.machines, hours, found.bytes, assumed)


def _as_imported(setup: Setup) -> Setup:
    return replace(setup, settings=setup.settings | {IMPORTED: "a sample"})


def _stand_in(location: FilePath, setup: Setup, games: int) -> None:
    """Makes an empty placeholder dataset, with the real one's goal, for a dry run."""
    dataset = Dataset.open_for(location, setup.manifest(fresh_seed()), setup.assets)
    dataset.layout().ask_for(Request(games, _SAMPLE_GAMES))
