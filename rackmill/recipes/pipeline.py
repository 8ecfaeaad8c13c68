"""`rackmill run`. Each stage resumes by itself, so running a recipe again only fills the gaps."""

import math
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from cluster.placement import Placement, Where, usable_cores
from cluster.ranks import Ranks, check_local_gpus
from cluster.runner import is_on_cluster, staying_connected
from engine.errors import InputError, explained
from engine.extras import require_extra
from engine.files import FilePath
from engine.scrabble.words.lexicon import BUILTIN
from labelers.hashing import mixed_key
from rackmill.api.exporting import export
from rackmill.api.generation import generate
from rackmill.api.matches import MatchResult, match
from rackmill.api.training import train
from rackmill.options import LexiconOptions, RecipeOptions
from rackmill.progress import say
from rackmill.recipes.checks import check_recipe, problem_of
from rackmill.recipes.files import read_recipe
from rackmill.recipes.keys import FILE_KEYS
from rackmill.recipes.overlap import in_background
from rackmill.reports.reporting import report
from rackmill.scrabble.labelling import label
from rackmill.scrabble.simulation import sim
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_store
from trainer.run import Run
from workers.scrabble.nets import identity_of

_FIRST = "base"


@dataclass(frozen=True, kw_only=True)
class TrainedNet:
    name: str  # its folder
    parent: str | None
    against_hasty: MatchResult
    against_parent: MatchResult | None = None
    promoted: bool = True
    reason: str | None = None  # why it was not promoted


@dataclass(frozen=True, kw_only=True)
class RunResult:
    model: str  # the last net to be promoted, as ONNX or as a native net
    report: str
    nets: list[TrainedNet]


def why_refused(
    against_parent: MatchResult, ours: MatchResult, parents: MatchResult | None
) -> str | None:
    """A net must clearly beat its parent, and not trail it clearly against HastyBot."""
    # A few pairs that all end alike have no scatter, and prove nothing.
    margin = max(against_parent.ci95 or 0, 3 / against_parent.pairs)
    if against_parent.win_rate - margin <= 0.5:
        won = f"{against_parent.win_rate:.2%} +/- {100 * margin:.2f}"
        return f"it won {won} against its parent, which is not clearly above 50%"
    if parents and ours.win_rate < parents.win_rate - math.hypot(ours.ci95 or 0, parents.ci95 or 0):
        return f"against HastyBot it won {ours.win_rate:.2%}, and its parent {parents.win_rate:.2%}"
    return None


@takes(RecipeOptions)
def run(options: RecipeOptions) -> RunResult:
    """Run a shipped recipe or a TOML file. `changes` are like {"train.steps": 100}."""
    placement = Placement.among(options)
    if not is_on_cluster(placement):
        require_extra("train", "torch", "tensorboard", "onnx", "onnxscript", "onnxruntime")
    settings = read_recipe(options.recipe, options.changes or {})
    if options.lexicon is not None:
        settings = {key: value for key, value in settings.items() if key not in ("leaves", "tiles")}
    named = LexiconOptions.among(options).given()
    if not named and settings.get("lexicon", BUILTIN) == BUILTIN:
        begun = Dataset.find(f"{open_store(options.out).location}/{_FIRST}/games")
        if begun and begun.manifest.assets["lexicon"].name != f"{BUILTIN}.kwg":
            named = {"lexicon": begun.location}
    settings |= {key: str(value) for key, value in named.items()}
    with explained(str(options.recipe)):
        check_recipe(settings)
    check_local_gpus(Ranks(settings["train"].get("gpus"), Placement(local=placement.local)))
    pipeline = _Pipeline(settings, options.out, placement, options.progress)
    with staying_connected(pipeline.placement):
        return pipeline.run()


class _Pipeline:
    def __init__(
        self, settings: dict[str, Any], out: FilePath, placement: Placement, progress: bool
    ) -> None:
        self._settings, self.placement, self._progress = settings, placement, progress
        self._folder = PipelineFolder.find_or_create(out, {})
        self._store, self._nets = self._folder.store, list[TrainedNet]()
        self._lexicon: dict[str, Any] = {key: settings.get(key) for key in FILE_KEYS}
        self._problem = problem_of(settings)
        self._kept_as = self._problem.model_suffixes[0].removeprefix(".")
        self._played_as = settings.get("play_with", self._kept_as)

    def run(self) -> RunResult:
        settings, games = self._settings, self._path(_FIRST, "games")
        self._grow(_FIRST, settings["gen"], [games], settings["train"])
        if "label" in settings:
            label(games, **settings["label"], **self._where())
        best = self._judge(_FIRST, parent=None)

        if "sim" in settings:
            options = dict(settings["sim"])
            loss = options.pop("ranking_loss", None)
            labels = sim(games, **options, seed=self._seed("sim"), **self._where())
            distilling = {"sims": labels.path, "ranking_loss": loss}
            self._train("distilled", [games], self._fine_tuning(best) | distilling)
            best = self._judge("distilled", best)

        play = dict(settings.get("selfplay", {"generations": 0}))
        share, top, _ = play.pop("share", 0.5), play.pop("top", None), play.pop("pairs", None)
        nodes = play.pop("nodes", None)
        for number in range(1, play.pop("generations") + 1):
            name = f"generation-{number}"
            mix = {games: 1 - share, self._path(name, "games"): share}
            player = self._searcher(best.name, nodes) if nodes else self._player(best.name, top)
            # Self-play needs the GPUs itself, so it ends before the fine-tune begins.
            playing = play | {"player": player, "head_start": play["games"]}
            self._grow(name, playing, {k: w for k, w in mix.items() if w}, self._fine_tuning(best))
            best = self._judge(name, best)

        page = report(self._store.location)
        return RunResult(
            model=self._path(best.name, f"net.{self._kept_as}"), report=page, nets=self._nets
        )

    def _grow(
        self, name: str, gen: dict[str, Any], datasets: Any, training: dict[str, Any]
    ) -> None:
        """Generates games, and starts to train on them as soon as `head_start` of them exist."""
        gen, folder = dict(gen), self._path(name, "games")
        # Overlap gains nothing where training needs the same cores as the games do.
        parts = 1 if self._problem.has_costly_rows else 20
        head_start = gen.pop("head_start", max(gen["games"] // parts, 1))
        where, overlaps = self._where(), head_start < gen["games"]
        if overlaps and self.placement.local and not self.placement.workers:
            where["workers"] = max(3 * usable_cores() // 4, 1)  # the rest feed the trainer

        def play() -> None:
            generate(folder, **gen, **self._lexicon, seed=self._seed(name), **where)

        if not overlaps or _games_in(folder) >= gen["games"]:
            play()
            return self._train(name, datasets, training)
        with in_background(play) as playing:
            while playing.is_alive() and _games_in(folder) < head_start:
                playing.join(timeout=2)
            if _games_in(folder) >= head_start:
                has_begun = self._store.exists(f"{name}/run/{Run.FILE}")
                self._train(name, datasets, training | {"follow": None if has_begun else True})
        return None

    def _train(self, name: str, datasets: Any, options: dict[str, Any]) -> None:
        where: dict[str, Any] = self._where() | {"workers": None} | options
        train(datasets, self._path(name, "run"), seed=self._seed(name), **where)

    def _fine_tuning(self, parent: TrainedNet) -> dict[str, Any]:
        machines = ("gpus", "workers", "accumulate", "compile", "checkpoint_seconds")
        inherited = {key: v for key, v in self._settings["train"].items() if key in machines}
        own = self._settings.get("fine_tune") or {"passes": 1}
        return inherited | own | {"init": self._path(parent.name, "run")}

    def _judge(self, name: str, parent: TrainedNet | None) -> TrainedNet:
        """Exports and measures a net, and returns the better of it and its parent."""
        self._set_aside_if_damaged(name)
        for kind in dict.fromkeys((self._kept_as, self._played_as)):
            if not self._store.exists(f"{name}/net.{kind}"):
                where = {key: v for key, v in self._where().items() if key != "progress"}
                export(self._path(name, "run"), self._path(name, f"net.{kind}"), **where)
        net = TrainedNet(name=name, parent=None, against_hasty=self._match(name, None))
        if parent:
            duel = self._match(name, parent.name)
            by_parent_alone = self._settings.get("gate") == "parent"
            reason = why_refused(
                duel, net.against_hasty, None if by_parent_alone else parent.against_hasty
            )
            net = replace(
                net, parent=parent.name, against_parent=duel, promoted=not reason, reason=reason
            )
            verdict = (
                f"does not replace {parent.name}, since {reason}"
                if reason
                else f"replaces {parent.name}"
            )
            say(f"run: {name} {verdict}", self._progress)
        self._nets.append(net)
        self._folder.write_results(
            {"recipe": self._settings, "nets": list(map(asdict, self._nets))}
        )
        return parent if parent and not net.promoted else net

    def _set_aside_if_damaged(self, name: str) -> None:
        """The run has the weights, so the file can be exported again."""
        file = f"{name}/net.{self._played_as}"
        if not self._store.exists(file):
            return
        played = MatchFolder.find(self._path(name, "against-hasty"))
        with suppress(InputError):
            identity = identity_of(f"{self._store.location}/{file}")
            if not played or identity in played.manifest.settings["player"]:
                return
        moved = self._store.set_aside([file])
        say(
            f"run: {file} is damaged, so it is exported again; the old one is {moved[file]}",
            self._progress,
        )

    def _match(self, name: str, rival: str | None) -> MatchResult:
        options = dict(self._settings["match"])
        top = options.pop("top", None)
        if rival:
            options["pairs"] = self._settings.get("selfplay", {}).get("pairs", options["pairs"])
        opponent = self._player(rival, top) if rival else "hasty"
        folder = f"against-{'parent' if rival else 'hasty'}"
        options |= {"out": self._path(name, folder), "seed": self._seed(f"{name}/{folder}")}
        return match(self._player(name, top), opponent, **options, **self._lexicon, **self._where())

    def _player(self, name: str, top: int | None) -> str:
        model = self._path(name, f"net.{self._played_as}")
        return f"net:{model}" + (f",top={top}" if top else "")

    def _searcher(self, name: str, nodes: int) -> str:
        return f"best:{self._path(name, f'net.{self._played_as}')},nodes={nodes}"

    def _path(self, name: str, part: str) -> str:
        return f"{self._store.location}/{name}/{part}"

    def _seed(self, stage: str) -> int | None:
        seed = self._settings.get("seed")
        return None if seed is None else mixed_key(seed, *stage.encode()) % 2**53

    def _where(self) -> dict[str, Any]:
        placement = self.placement
        placement.check_time()
        hours_left = placement.max_hours and max(placement.deadline - time.time(), 1e-3) / 3600
        return vars(Where.among(placement)) | {"max_hours": hours_left, "progress": self._progress}


def _games_in(folder: str) -> int:
    dataset = Dataset.find(folder)
    return sum(shard.games for shard in dataset.shards()) if dataset else 0
