"""From a user's options to a run's record, for a new run or one that resumes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from engine.scrabble.features import InputShape
from engine.scrabble.words.lexicon import LEXICON_ROLES
from engine.scrabble.words.tiles import TileSet
from labelers.holdout import ONE_IN
from schemas.dataset import Dataset
from schemas.manifest import fresh_seed
from schemas.scrabble.sims import SimFolder
from trainer.errors import TrainingError
from trainer.run import Checkpoint, Run, RunRecord, load_checkpoint
from trainer.settings import PRESETS, RANKING_LOSSES, Distillation, NetShape, Recipe, check_positive
from trainer.stream.mix import check_compatible, check_same_lexicon, pass_rows
from trainer.stream.passes import ShardSet, no_games

DEFAULT_PASSES = 6
_WARMUP_STEPS, _FINE_TUNE_WARMUP_STEPS = 2000, 500
_FINE_TUNE_RATE_SHARE = 1 / 3


@dataclass(frozen=True)
class Options:
    """None stands for an option that was not given."""

    preset: str | None = None
    relative_bias: bool | None = None
    optimizer: str | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    passes: float | None = None
    steps: int | None = None
    minutes: float | None = None
    weights: list[float] | None = None
    follow: bool | None = None
    seed: int | None = None
    ranking_loss: str | None = None

    def __post_init__(self) -> None:
        if sum(length is not None for length in (self.passes, self.steps, self.minutes)) > 1:
            raise TrainingError("--passes, --steps and --minutes exclude each other; give one")
        check_positive(passes=self.passes, batch_size=self.batch_size)
        for weight in self.weights or ():
            check_positive(weight=weight)
        for name, choices in (
            ("preset", PRESETS),
            ("optimizer", PRESETS["base"].learning_rates),
            ("ranking_loss", RANKING_LOSSES),
        ):
            if getattr(self, name) not in (None, *choices):
                raise TrainingError(f"{name.replace('_', '-')} must be one of {', '.join(choices)}")

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def plan_run(
    run: Run,
    datasets: Sequence[Dataset],
    options: Options,
    init: str | None,
    sims: SimFolder | None,
) -> RunRecord:
    check_compatible(datasets)
    parent = load_checkpoint(init) if init else None
    if sims:
        check_same_lexicon(datasets[0], sims)
    elif options.ranking_loss:
        raise TrainingError("--ranking-loss needs --sims, the labels to learn from")
    record = run.record() or run.create(_new_record(datasets, options, parent, sims))
    differences = [
        f"{name.replace('_', '-')} {record.options.get(name, 'unset')}, not {value}"
        for name, value in options.given().items()
        if record.options.get(name) != value
    ]
    if record.datasets != [dataset.manifest.identity for dataset in datasets]:
        differences.append("other datasets, or these in another order")
    if parent and parent.checksum != record.parent:
        differences.append("another --init")
    distils = record.recipe.sims
    if (distils and distils.labels) != (sims and sims.manifest.identity):
        differences.append("other --sims" if distils else "no --sims")
    if differences:
        raise TrainingError(
            f"{run.store.location} was started with {'; '.join(differences)}. "
            "Repeat its options to resume it, or choose another --out"
        )
    if record.parent and not parent and not run.latest():
        raise TrainingError(f"{run.store.location} has no checkpoint yet, so it needs its --init")
    return record


def _new_record(
    datasets: Sequence[Dataset], options: Options, parent: Checkpoint | None, sims: SimFolder | None
) -> RunRecord:
    entries = {role: datasets[0].manifest.assets[role] for role in LEXICON_ROLES}
    assets = {role: {"name": e.name, "identity": e.identity} for role, e in entries.items()}
    chosen = _with_defaults(options, parent)
    letters = InputShape.of_tiles(TileSet.parse(datasets[0].read_asset("tiles"))).letters
    layers = (
        parent.record.recipe.shape
        if parent and not options.preset
        else PRESETS[chosen["preset"]].shape
    )
    shape = replace(layers, letters=letters, relative_bias=chosen["relative_bias"])
    if parent:
        _check_parent(parent.record, shape, assets)

    sizes = [_training_games(dataset, chosen["follow"]) for dataset in datasets]
    rows = pass_rows(sizes, chosen["batch_size"])
    steps = options.steps
    if "passes" in chosen:
        steps = math.ceil(chosen["passes"] * sum(rows) / chosen["batch_size"])
    recipe = Recipe(
        shape=shape,
        warmup_steps=_FINE_TUNE_WARMUP_STEPS if parent else _WARMUP_STEPS,
        steps=steps,
        minutes=options.minutes,
        weights=options.weights or list(rows),
        sims=_distillation(sims, chosen.setdefault("ranking_loss", "listwise")) if sims else None,
        **{k: chosen[k] for k in ("optimizer", "learning_rate", "batch_size", "seed", "follow")},
    )
    identities = [dataset.manifest.identity for dataset in datasets]
    return RunRecord(chosen, recipe, identities, assets, parent.checksum if parent else None)


def _distillation(sims: SimFolder, loss: str) -> Distillation:
    positions = 0
    for span in sims.finished():
        positions += span.games * (span.first == positions)
    if not positions:
        raise TrainingError(f"{sims.store.location} has no finished file yet; run rackmill sim")
    return Distillation(sims.manifest.identity, positions, loss)


def _with_defaults(options: Options, parent: Checkpoint | None) -> dict[str, Any]:
    chosen: dict[str, Any] = {"preset": "base", "relative_bias": False, "optimizer": "muon"}
    if parent:
        chosen = {name: parent.record.options[name] for name in chosen}
    chosen |= options.given()
    preset = PRESETS[chosen["preset"]]
    rate = preset.learning_rates[chosen["optimizer"]] * (_FINE_TUNE_RATE_SHARE if parent else 1)
    defaults = {"learning_rate": rate, "batch_size": preset.batch_size, "follow": False}
    if options.steps is None and options.minutes is None:
        defaults["passes"] = DEFAULT_PASSES
    return defaults | {"seed": fresh_seed()} | chosen


def _check_parent(
    parent: RunRecord, shape: NetShape, assets: Mapping[str, Mapping[str, str]]
) -> None:
    if parent.recipe.shape != shape:
        raise TrainingError(
            f"the checkpoint's net is {parent.recipe.shape}, and this run's would be {shape}; "
            "leave out --preset and --relative-bias"
        )
    for role, theirs in parent.assets.items():
        if theirs["identity"] != assets[role]["identity"]:
            raise TrainingError(
                f"the checkpoint was trained with the {role} {theirs['name']}, "
                f"and these games use another, {assets[role]['name']}"
            )


def _training_games(dataset: Dataset, follow: bool) -> int:
    """With `follow`, as many as the dataset will have when `gen` is done."""
    games = ShardSet(dataset, list(dataset.shards())).games
    if follow:
        games = max(games, dataset.layout().goal * (ONE_IN - 1) // ONE_IN)
    if games == 0:
        raise no_games(dataset)
    return games
