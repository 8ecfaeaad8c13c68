"""`rackmill run`. Each stage resumes by itself, so running a recipe again only fills the gaps."""

import math
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from cluster.placement import Placement, Where, usable_cores
from cluster.ranks import Ranks, check_local_gpus
from cluster.runner import gpus_at, is_on_cluster, keeping_gpus, staying_connected
from engine.errors import DamageError, InputError
from engine.extras import require_extra
from engine.hashing import mixed_key
from engine.scrabble.words.lexicon import BUILTIN
from rackmill.api.diagnosis import check_ready
from rackmill.api.exporting import export
from rackmill.api.generation import generate
from rackmill.api.grading import grade
from rackmill.api.importing import import_games
from rackmill.api.matches import MatchResult, match
from rackmill.api.nets import net_info
from rackmill.api.training import train
from rackmill.options import LexiconOptions, RecipeOptions
from rackmill.progress import say
from rackmill.recipes.checks import problem_of
from rackmill.recipes.keys import FILE_KEYS, GAME_SOURCES
from rackmill.recipes.overlap import in_background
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
from rackmill.reports.reporting import report
from rackmill.scrabble.labelling import label
from rackmill.scrabble.simulation import sim
from rackmill.signatures import takes
from schemas.dataset import Dataset
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_store
from trainer.checkpoints import has_checkpoint, load_checkpoint
from trainer.run import Run
from workers.scrabble.nets import read_native_file


@dataclass(frozen=True, kw_only=True)
class TrainedNet:
    name: str  # its folder
    parent: str | None
    against_hasty: MatchResult | None  # None for chess
    against_parent: MatchResult | None = None
    promoted: bool = True
    reason: str | None = None  # why it was not promoted
    against: dict[str, MatchResult] = field(default_factory=dict)  # the recipe's other opponents
    grades: dict[str, Any] = field(default_factory=dict)  # of a recipe with [grade]


@dataclass(frozen=True, kw_only=True)
class RunResult:
    model: str  # the last net to be promoted, as ONNX or as a native net
    report: str
    nets: list[TrainedNet]


def why_refused(
    against_parent: MatchResult, ours: MatchResult | None, parents: MatchResult | None
) -> str | None:
    """A net must clearly beat its parent, and not trail it clearly against HastyBot."""
    # A few pairs that all end alike have no scatter, and prove nothing.
    margin = max(against_parent.ci95 or 0, 3 / against_parent.pairs)
    if against_parent.verdict == "not better":
        return "the sequential test found it no better than its parent"
    if against_parent.verdict != "better" and against_parent.win_rate - margin <= 0.5:
        won = f"{against_parent.win_rate:.2%} +/- {100 * margin:.2f}"
        return f"it won {won} against its parent, which is not clearly above 50%"
    if (
        ours
        and parents
        and ours.win_rate < parents.win_rate - math.hypot(ours.ci95 or 0, parents.ci95 or 0)
    ):
        return f"against HastyBot it won {ours.win_rate:.2%}, and its parent {parents.win_rate:.2%}"
    return None


@takes(RecipeOptions)
def run(options: RecipeOptions) -> RunResult:
    """Run a shipped recipe or a TOML file. `changes` are like {"train.steps": 100}."""
    placement = Placement.among(options)
    if not is_on_cluster(placement):
        require_extra("train", "torch", "tensorboard", "onnx", "onnxscript", "onnxruntime")
    settings = checked_settings(options.recipe, options.changes or {}, options)
    out = open_store(options.out).location
    if not LexiconOptions.among(options).given() and settings.get("lexicon", BUILTIN) == BUILTIN:
        begun = Dataset.find(f"{out}/{FIRST_NET}/games")
        lexicon = begun.manifest.assets.get("lexicon") if begun else None
        if begun and lexicon and lexicon.name != f"{BUILTIN}.kwg":
            settings["lexicon"] = begun.location
    training = settings["train"]
    check_local_gpus(
        Ranks(
            training.get("gpus"), Placement(local=placement.local, workers=training.get("workers"))
        )
    )
    with staying_connected(placement):
        return _Pipeline(settings, out, placement, options.progress).run()


class _Pipeline:
    def __init__(
        self, settings: dict[str, Any], out: str, placement: Placement, progress: bool
    ) -> None:
        self._settings, self.placement, self._progress = settings, placement, progress
        self._store, self._nets = open_store(out), list[TrainedNet]()
        self._lexicon: dict[str, Any] = {key: settings.get(key) for key in FILE_KEYS}
        self._games: str = settings.get("dataset", self._path(FIRST_NET, "games"))
        self._problem = problem_of(settings)
        self._kept_as = self._problem.model_suffixes[0].removeprefix(".")
        self._gpus = self._gpus_needed()
        begun = self._format_of_first_match()
        self._played_as = playing_format(settings, self._problem, self._gpus, begun)
        # Only Ray insists that ONNX Runtime use the GPUs.
        check_ready(out, placement, self._gpus, self._played_as == "onnx" and not placement.local)
        self._folder = PipelineFolder.find_or_create(out, {})

    def _gpus_needed(self) -> int:
        """A native net needs GPUs at most while it trains, and so leaves them to that job."""
        training, folder = self._settings["train"], PipelineFolder.find(self._store.location)
        if self._problem.interface is None or ("workers" in training and self.placement.local):
            return 0
        with suppress(DamageError):
            results = folder.read_results() if folder else {}
            nets = (
                1
                + ("sim" in self._settings)
                + self._settings.get("selfplay", {}).get("generations", 0)
            )
            if results.get("recipe") == self._settings and len(results["nets"]) == nets:
                return 0
        return int(training.get("gpus") or gpus_at(self.placement))

    def _format_of_first_match(self) -> str | None:
        match = MatchFolder.find(self._path(FIRST_NET, "against-hasty"))
        return self._format_of(FIRST_NET, match) if match and match.shards() else None

    def _format_of(self, name: str, match: MatchFolder) -> str:
        # An older match does not name its files, but then only a .pt2 that played was exported.
        is_pt2 = (
            "/net.pt2" in match.named[0] if match.named else self._store.exists(f"{name}/net.pt2")
        )
        return "pt2" if is_pt2 else self._kept_as

    def run(self) -> RunResult:
        settings, games = self._settings, self._games
        with self._keeping_gpus():
            self._make_first_net()
            if "label" in settings:
                label(games, **settings["label"], **self._where())
            best = self._judge(FIRST_NET, parent=None)
            if "sim" not in settings:
                best = self._play_generations(best)
        if "sim" in settings:
            # Sims take hours and no GPU, so its node is given back meanwhile.
            options = dict(settings["sim"])
            loss = options.pop("ranking_loss", None)
            labels = sim(games, **options, seed=self._seed("sim"), **self._where())
            distilling = {"sims": labels.path, "ranking_loss": loss}
            with self._keeping_gpus():
                self._train("distilled", [games], self._fine_tuning(best) | distilling)
                best = self._play_generations(self._judge("distilled", best))

        page = report(self._store.location)
        return RunResult(
            model=self._path(best.name, f"net.{self._kept_as}"), report=page, nets=self._nets
        )

    def _make_first_net(self) -> None:
        settings = self._settings
        if "net" in settings:
            self._check_same_first_net()
        if "import" in settings and needs_games(settings):
            self._import()
        if "net" not in settings and "gen" in settings:
            self._grow(FIRST_NET, settings["gen"], [self._games], settings["train"])
        elif "net" not in settings:
            self._train(FIRST_NET, [self._games], settings["train"])
        elif "gen" in settings and needs_games(settings):
            self._generate(FIRST_NET, settings["gen"], self._where())

    def _import(self) -> None:
        found = import_games(
            out=self._games, **self._settings["import"], **self._lexicon, **self._where()
        )
        causes = "".join(
            f"; {each.games:,} left out for {cause}" for cause, each in found.skipped.items()
        )
        say(f"run: {found.games:,} games{causes}", self._progress)

    def _grades(self, name: str) -> dict[str, Any]:
        if "grade" not in self._settings:
            return {}
        return grade(
            self._player(name, None), self._games, **self._settings["grade"], **self._where()
        )

    def _check_same_first_net(self) -> None:
        net, file = self._settings["net"], f"{FIRST_NET}/net.{self._kept_as}"
        if not has_checkpoint(net):
            self._store.publish_new(file, read_native_file(net).data)
        elif self._store.exists(file):
            kept = net_info(f"{self._store.location}/{file}").checkpoint
            if kept != load_checkpoint(net).checksum:
                raise InputError(
                    f"{self._store.location} began with another net; choose another --out"
                )

    def _run_of(self, name: str) -> str:
        is_given = name == FIRST_NET and "net" in self._settings
        return str(self._settings["net"]) if is_given else self._path(name, "run")

    def _keeping_gpus(self) -> AbstractContextManager[None]:
        return keeping_gpus(
            0 if "workers" in self._settings["train"] else self._gpus, self.placement
        )

    def _play_generations(self, best: TrainedNet) -> TrainedNet:
        play = dict(self._settings.get("selfplay", {"generations": 0}))
        share, top, _ = play.pop("share", 0.5), play.pop("top", None), play.pop("pairs", None)
        nodes, _ = play.pop("nodes", None), play.pop("sprt", None)
        share = share if self._settings.keys() & GAME_SOURCES else 1
        for number in range(1, play.pop("generations") + 1):
            name = f"generation-{number}"
            mix = {self._games: 1 - share, self._path(name, "games"): share}
            # Self-play needs the GPUs itself, so it ends before the fine-tune begins.
            playing = play | {
                "player": self._player(best.name, top, nodes),
                "head_start": play["games"],
            }
            self._grow(name, playing, {k: w for k, w in mix.items() if w}, self._fine_tuning(best))
            best = self._judge(name, best)
        return best

    def _grow(
        self, name: str, gen: dict[str, Any], datasets: Any, training: dict[str, Any]
    ) -> None:
        """Generates games, and starts to train on them as soon as `head_start` of them exist."""
        first_games, folder = head_start(gen, self._problem), self._path(name, "games")
        where, overlaps = self._where(), first_games < gen["games"]
        if overlaps and self.placement.local and not self.placement.workers:
            where["workers"] = max(3 * usable_cores() // 4, 1)  # the rest feed the trainer

        play = partial(self._generate, name, gen, where)
        if not overlaps or _games_in(folder) >= gen["games"]:
            play()
            return self._train(name, datasets, training)
        with in_background(play) as playing:
            while playing.is_alive() and _games_in(folder) < first_games:
                playing.join(timeout=2)
            if _games_in(folder) >= first_games:
                has_begun = self._store.exists(f"{name}/run/{Run.FILE}")
                self._train(name, datasets, training | {"follow": None if has_begun else True})
        return None

    def _generate(self, name: str, gen: dict[str, Any], where: dict[str, Any]) -> None:
        options = {key: value for key, value in gen.items() if key != "head_start"} | self._lexicon
        generate(self._path(name, "games"), **options, seed=self._seed(name), **where)

    def _train(self, name: str, datasets: Any, options: dict[str, Any]) -> None:
        where: dict[str, Any] = self._where() | {"workers": None} | options
        train(datasets, self._path(name, "run"), seed=self._seed(name), **where)

    def _fine_tuning(self, parent: TrainedNet) -> dict[str, Any]:
        return fine_tuning(self._settings) | {"init": self._run_of(parent.name)}

    def _judge(self, name: str, parent: TrainedNet | None) -> TrainedNet:
        """Exports and measures a net, and returns the better of it and its parent."""
        self._set_aside_matches_in_other_formats(name)
        self._set_aside_if_damaged(name)
        for kind in dict.fromkeys((self._kept_as, self._played_as)):
            if not self._store.exists(f"{name}/net.{kind}"):
                where = {key: v for key, v in self._where().items() if key != "progress"}
                export(self._run_of(name), self._path(name, f"net.{kind}"), **where)
        net = TrainedNet(
            name=name,
            parent=None,
            against_hasty=self._match(name, "hasty", "against-hasty")
            if meets_hasty(self._problem)
            else None,
            grades=self._grades(name),
            against={
                spec: self._match(name, spec, folder)
                for spec, folder in opponent_folders(self._settings).items()
            },
        )
        if parent:
            rival = self._player(parent.name, self._settings["match"].get("top"))
            duel = self._match(name, rival, "against-parent")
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

    def _set_aside_matches_in_other_formats(self, name: str) -> None:
        for folder in (
            "against-hasty",
            "against-parent",
            *opponent_folders(self._settings).values(),
        ):
            match = MatchFolder.find(self._path(name, folder))
            if match and self._format_of(name, match) != self._played_as:
                match.store.set_aside(match.store.files_in_use())
                say(f"run: {name}/{folder} is played again, as {self._played_as}", self._progress)

    def _set_aside_if_damaged(self, name: str) -> None:
        """The run has the weights, so the file can be exported again."""
        file = f"{name}/net.{self._played_as}"
        if not self._store.exists(file):
            return
        played = MatchFolder.find(self._path(name, "against-hasty"))
        with suppress(InputError):
            identity = net_info(f"{self._store.location}/{file}").identity
            if not played or identity in played.manifest.settings["player"]:
                return
        moved = self._store.set_aside([file])
        say(
            f"run: {file} is damaged, so it is exported again; the old one is {moved[file]}",
            self._progress,
        )

    def _match(self, name: str, opponent: str, folder: str) -> MatchResult:
        options = match_options(self._settings, against_parent=folder == "against-parent")
        top = self._settings["match"].get("top")
        options |= {"out": self._path(name, folder), "seed": self._seed(f"{name}/{folder}")}
        return match(self._player(name, top), opponent, **options, **self._lexicon, **self._where())

    def _player(self, name: str, top: int | None, nodes: int | None = None) -> str:
        return self_player(self._path(name, f"net.{self._played_as}"), top, nodes)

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
