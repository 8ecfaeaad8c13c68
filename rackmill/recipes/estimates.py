"""`rackmill plan run`: a pilot of each of a recipe's stages, on the parts that the earlier made."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from cluster.placement import Placement, usable_cores
from cluster.runner import gpus_at
from engine.errors import InputError
from engine.extras import require_extra
from labelers.holdout import ONE_IN
from rackmill.api.estimates import plan_gen, plan_match
from rackmill.api.exporting import export
from rackmill.api.generation import generate
from rackmill.api.nets import stored_net
from rackmill.api.summary import dataset_info
from rackmill.api.training_pilot import TrainingPilot
from rackmill.options import PlanRunOptions, PlayOptions
from rackmill.pilots import Estimate, Plan, Stage, priced
from rackmill.recipes.checks import problem_of
from rackmill.recipes.keys import FILE_KEYS
from rackmill.recipes.settings import (
    FIRST_NET,
    checked_settings,
    fine_tuning,
    head_start,
    match_options,
    meets_hasty,
    needs_games,
    opponent_folders,
    playing_format,
    self_player,
)
from rackmill.scrabble.estimates import plan_sim
from rackmill.scrabble.labelling import label
from rackmill.scrabble.options import PlanSimOptions
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.stores.locations import open_store
from trainer.options import SIZE_OPTIONS, RunOptions, Tuning
from trainer.planning import RunRequest, new_record
from trainer.record import RunRecord

_PILOT_GAMES = 2000
_SHAPE_OPTIONS = ("preset", "relative_bias", *SIZE_OPTIONS)
_CORES_LIKE_A_GPU = 2000  # a prototype's 8 x 192 answered 4,000 times as fast on an H100
_RAY_START_SECONDS, _RAY_JOB_SECONDS = 8, 4


@takes(PlanRunOptions)
def plan_run(options: PlanRunOptions) -> Plan:
    """Price `run` by stage, on `cores` and `gpus` that together cost `price` an hour."""
    require_extra("train", "torch", "tensorboard", "onnx", "onnxscript", "onnxruntime")
    settings = checked_settings(options.recipe, options.changes or {}, options)
    if "import" in settings or not meets_hasty(problem_of(settings)):
        raise InputError("this recipe's games are imported; import them, and use plan train")
    options = replace(options, gpus=options.gpus or settings["train"].get("gpus"))
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        stages = list(_Rehearsal(settings, options, scratch).stages())
    if not options.local:
        hours = (_RAY_START_SECONDS + _RAY_JOB_SECONDS * len(stages)) / 3600
        assumed = f"{_RAY_START_SECONDS} s for Ray, and {_RAY_JOB_SECONDS} s a stage; no node boots"
        stages.insert(0, Stage(name="start-up", hours=hours, bytes=0, assumed=assumed))
    return priced(stages, options.price)


class _Rehearsal:
    def __init__(self, settings: dict[str, Any], options: PlanRunOptions, scratch: str) -> None:
        self._settings, self._options, self._scratch = settings, options, scratch
        self._problem, self._games = problem_of(settings), f"{scratch}/games"
        self._lexicon: dict[str, Any] = {key: settings.get(key) for key in FILE_KEYS}
        self._pilot: dict[str, Any] = {
            key: getattr(options, key) for key in ("cores", "workers", "pilot_seconds", "progress")
        }
        self._gpus_here = gpus_at(Placement(local=True))
        self._gpus = options.gpus or self._gpus_here

    def stages(self) -> Iterator[Stage]:
        settings = self._settings
        games = settings.get("gen", {}).get("games", 0)
        games = dataset_info(settings["dataset"]).games if "dataset" in settings else games
        playing = PlayOptions.among(settings.get("gen", {}) | self._lexicon).given()
        plan = plan_gen(games or _PILOT_GAMES, **playing, **self._pilot)
        gen = _stage(f"{FIRST_NET}/games", plan)
        sample = min(games or _PILOT_GAMES, _PILOT_GAMES, max(plan.pilot, 2 * ONE_IN))
        generate(self._games, sample, shard_games=max(sample // 8, 1), local=True, **playing)

        start = settings.get("net") or settings["train"].get("init")
        inherited = dict(stored_net(start).options) if start else {}
        inherited = {key: value for key, value in inherited.items() if key in _SHAPE_OPTIONS}
        chosen = inherited if "net" in settings else inherited | settings["train"]
        record = self._record(chosen, games or sample)
        training = TrainingPilot.of(
            self._problem,
            self._games,
            record,
            Tuning.among(settings["train"]),
            f"{self._scratch}/run",
            self._options,
        )
        trained = training.stage(f"{FIRST_NET}/run", record)
        if self._gpus and "gen" in settings and "net" not in settings:
            # On GPUs, training hides the games that come after its head start.
            hidden = min(
                gen.hours * (1 - min(head_start(settings["gen"], self._problem) / games, 1)),
                trained.hours,
            )
            gen = replace(gen, hours=gen.hours - hidden)
        if "teacher" in settings["train"]:
            trained = replace(trained, assumed="the teacher takes no time")
        yield from [gen] * needs_games(settings) + [trained] * ("net" not in settings)
        if "label" in settings:
            yield self._labels(games / sample)
        net, exported = self._export(training)
        player = self_player(net, settings["match"].get("top"))
        opponents = {"hasty": "against-hasty"} | opponent_folders(settings)
        judging = {"net": exported}
        judging |= {folder: self._match(player, spec, False) for spec, folder in opponents.items()}
        yield from (replace(stage, name=f"{FIRST_NET}/{part}") for part, stage in judging.items())

        later = dict(self._later_data(net))
        if not later:
            return
        judging["against-parent"] = self._match(player, player, against_parent=True)
        for name, data in later.items():
            more = settings["selfplay"]["games"] if name != "distilled" else 0
            tuning = {k: record.options[k] for k in ("preset", "optimizer")} | fine_tuning(settings)
            yield data
            yield training.stage(f"{name}/run", self._record(tuning, games + more))
            yield from (replace(stage, name=f"{name}/{part}") for part, stage in judging.items())

    def _match(self, player: str, opponent: str, against_parent: bool) -> Stage:
        options = match_options(self._settings, against_parent)
        may_stop = options.pop("sprt", None)
        stage = self._played(
            plan_match(player, opponent, **options, **self._lexicon, **self._pilot)
        )
        return replace(stage, assumed=stage.assumed or (may_stop and "every pair is played"))

    def _later_data(self, net: str) -> Iterator[tuple[str, Stage]]:
        """Yields each later net's name, and the stage that makes its labels or games."""
        if "sim" in self._settings:
            asked = PlanSimOptions.among(
                self._settings["sim"] | self._pilot | {"dataset": self._games}
            )
            yield "distilled", _stage("sim", plan_sim(**asked.given()))
        if play := self._settings.get("selfplay"):
            player = {"player": self_player(net, play.get("top"), play.get("nodes"))}
            playing = PlayOptions.among(play | self._lexicon | player).given()
            games = self._played(plan_gen(play["games"], **playing, **self._pilot))
            for name in (f"generation-{number + 1}" for number in range(play["generations"])):
                yield name, replace(games, name=f"{name}/games")

    def _record(self, training: dict[str, Any], games: int) -> RunRecord:
        options = RunOptions.among(training | {"head_shares": None}).given()
        request = RunRequest(self._problem, [Dataset(self._games)], options)
        return new_record(request, [games * (ONE_IN - 1) // ONE_IN])

    def _labels(self, scale: float) -> Stage:
        started = time.perf_counter()
        folder = label(self._games, workers=1, local=True, **self._settings["label"]).path
        cores = self._options.cores or usable_cores()
        size = sum(entry.size for entry in open_store(folder).entries().values())
        hours = scale * (time.perf_counter() - started) / cores / 3600
        return Stage(name=f"{FIRST_NET}/labels", hours=hours, bytes=round(scale * size))

    def _export(self, training: TrainingPilot) -> tuple[str, Stage]:
        started = time.perf_counter()
        kept = self._problem.model_suffixes[0].removeprefix(".")
        played = playing_format(self._settings, self._problem, self._gpus)
        for kind in {kept, played}:
            export(training.run, f"{self._scratch}/nets/net.{kind}", local=True)
        size = sum(entry.size for entry in open_store(self._scratch).entries("nets").values())
        stage = Stage(name="", hours=(time.perf_counter() - started) / 3600, bytes=size)
        return f"{self._scratch}/nets/net.{played}", stage

    def _played(self, found: Estimate) -> Stage:
        """A transformer's games go at the pace of the GPUs, if there will be any."""
        if self._problem.interface is None or self._gpus == 0:
            return _stage("", found)
        hours = found.hours * found.cores / (self._options.workers or usable_cores())
        if self._gpus_here:
            assumed = f"{self._gpus} GPUs scale perfectly from one" if self._gpus > 1 else None
            return replace(_stage("", found), hours=hours / self._gpus, assumed=assumed)
        core_hours = found.hours * found.cores
        assumed = f"a GPU plays as fast as {_CORES_LIKE_A_GPU:,} of these cores"
        return replace(
            _stage("", found), hours=core_hours / _CORES_LIKE_A_GPU / self._gpus, assumed=assumed
        )


def _stage(name: str, found: Estimate) -> Stage:
    return Stage(name=name, hours=found.hours, bytes=found.bytes)
