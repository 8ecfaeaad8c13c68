"""Turns a user's options into the record of a new run, or checks them against one that resumes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from engine.errors import InputError, explained
from labelers.holdout import ONE_IN, Holdout
from schemas.dataset import Dataset, games_file
from schemas.label_sets import LabelSet
from schemas.limits import MAX_STEPS
from schemas.manifest import fresh_seed
from schemas.stores.locations import Location
from trainer.checkpoints import StoredNet
from trainer.problem import Problem, RowExtras, distiller_of
from trainer.record import (
    RANKING_HEAD,
    TEACHER_HEAD,
    Distillation,
    RunRecord,
    Shape,
    TrainingPlan,
    datasets_held_out_by_id,
)
from trainer.run import Run
from trainer.stream.mix import check_compatible, check_same_assets, pass_rows
from trainer.stream.passes import no_games
from trainer.teacher import Teacher

DEFAULT_PASSES = 6
_WARMUP_STEPS, _FINE_TUNE_WARMUP_STEPS = 2000, 500
_FINE_TUNE_RATE_SHARE = 1 / 3


@dataclass(frozen=True)
class RunRequest:
    problem: Problem
    datasets: Sequence[Dataset]
    options: Mapping[str, Any]  # the RunOptions that were given, and the datasets' `weights`
    parent: StoredNet | None = None
    sims: LabelSet | None = None
    teacher: Teacher | None = None
    any_lexicon: bool = False


def open_run(out: Location, request: RunRequest) -> Run:
    check_compatible(request.datasets, request.problem.asset_roles)
    if request.sims:
        check_same_assets(request.datasets[0], request.sims, request.problem.asset_roles)
    elif "ranking_loss" in request.options:
        raise InputError("--ranking-loss needs --sims, the labels to learn from")
    # Build a record only for a new run, since its checks could wrongly reject one that resumes.
    run = Run.find(out) or Run.find_or_create(out, new_record(request).to_fields())
    if differences := _differences(run.record, request):
        raise InputError(
            f"{run.location} was started with {'; '.join(differences)}. "
            "Repeat its options to resume it, or choose another --out"
        )
    if run.record.parent and not request.parent and not run.latest():
        raise InputError(f"{run.location} has no checkpoint yet, so it needs its --init")
    return run


def _differences(record: RunRecord, request: RunRequest) -> list[str]:
    differences = [
        f"{name.replace('_', '-')} {record.options.get(name, 'unset')}, not {value}"
        for name, value in request.options.items()
        if record.options.get(name) != value
    ]
    if record.datasets != [dataset.manifest.identity for dataset in request.datasets]:
        differences.append("other datasets, or these in another order")
    if request.parent and request.parent.checksum != record.parent:
        differences.append("another --init")
    distils, sims = record.plan.sims, request.sims
    if (distils and distils.labels) != (sims and sims.manifest.identity):
        differences.append("other --sims" if distils else "no --sims")
    if record.plan.teacher != (request.teacher and request.teacher.identity):
        taught_by = record.names.get(record.plan.teacher or "")
        differences.append(f"the --teacher {taught_by}" if taught_by else "no --teacher")
    problem, shape = request.problem, record.plan.shape
    if not differences and (
        record.problem != problem.name
        or problem.shape(shape, record.options, request.datasets[0]) != shape
    ):
        differences.append("another model")
    return differences


def new_record(request: RunRequest, games: Sequence[int] = (), labels: int = 0) -> RunRecord:
    """Plans a new run. `games` and `labels` are the sizes of data that does not exist yet."""
    problem, datasets, parent = request.problem, request.datasets, request.parent
    entries = {role: datasets[0].manifest.assets[role] for role in problem.asset_roles}
    assets = {role: {"name": e.name, "identity": e.identity} for role, e in entries.items()}
    chosen = _with_defaults(request)
    start = problem.presets[chosen["preset"]].shape
    if parent and "preset" not in request.options:
        start = parent.shape if parent.problem == problem.name else start
    shape = problem.shape(start, chosen, datasets[0])
    if parent:
        _check_parent(problem, parent, shape, assets, request.any_lexicon)
    check_weights(problem, shape, chosen, bool(request.teacher), bool(request.sims))

    # Keep the parent's held-out split, since it has trained on all the other games.
    origin = parent.origin if parent else {}
    holdout = Holdout(problem.format, datasets_held_out_by_id(origin))
    sizes = games or [_training_games(problem, dataset, holdout, chosen) for dataset in datasets]
    rows = pass_rows(sizes, chosen["batch_size"])
    steps, sims = chosen.get("steps"), None
    if "passes" in chosen:
        steps = math.ceil(chosen["passes"] * sum(rows) / chosen["batch_size"])
        if steps > MAX_STEPS:
            raise InputError(f"that is more than {MAX_STEPS:,} steps; lower --passes")
    if request.sims:
        distiller = distiller_of(problem, chosen.get("ranking_loss"))
        labels, batch_size = labels or labelled_positions(request.sims), chosen["batch_size"]
        loss = chosen.setdefault("ranking_loss", distiller.losses[0])
        length = steps or math.ceil(sum(rows) / batch_size)  # one pass, if minutes are the limit
        a_step = distiller.labels_a_step(labels, length, batch_size)
        sims = Distillation(request.sims.manifest.identity, labels, loss, a_step)
    plan = TrainingPlan(
        shape=shape,
        warmup_steps=_FINE_TUNE_WARMUP_STEPS if parent else _WARMUP_STEPS,
        steps=steps,
        minutes=chosen.get("minutes"),
        weights=chosen.get("weights") or list(rows),
        sims=sims,
        teacher=request.teacher.identity if request.teacher else None,
        head_shares=chosen.get("head_shares", {}),
        phase_weights=chosen.get("phase_weights", {}),
        with_bots=chosen.get("bots", False),
        **{k: chosen[k] for k in ("optimizer", "learning_rate", "batch_size", "seed", "follow")},
    )
    identities = [dataset.manifest.identity for dataset in datasets]
    names = {parent.checksum: parent.name} if parent else {}
    if request.teacher:
        names[request.teacher.identity] = request.teacher.name
    generated = [each.manifest.identity for each in datasets if not each.manifest.is_imported]
    by_id, sources = sorted({*holdout.by_id, *generated}), list(origin.get("sources", ()))
    checksum = parent.checksum if parent else None
    return RunRecord(
        chosen, plan, identities, assets, checksum, problem.name, names, by_id, sources
    )


def check_weights(
    problem: Problem, shape: Shape, options: Mapping[str, Any], has_teacher: bool, has_sims: bool
) -> None:
    """Raises if the options weigh what the problem lacks, or zero what it needs."""
    shares, phases = options.get("head_shares", {}), options.get("phase_weights", {})
    main, *others = problem.heads(shape)
    teaching = [TEACHER_HEAD, main] if has_teacher else [main]
    heads = [*teaching, *others, RANKING_HEAD] if has_sims else [*teaching, *others]
    for flag, named, known in (
        ("head-shares", shares, heads),
        ("phase-weights", phases, problem.phases),
    ):
        if unknown := [name for name in named if name not in known]:
            choices = ", ".join(known) or "none"
            raise InputError(f"--{flag} has no {unknown[0]}; choose from {choices}")
    if not any(shares.get(head, 1) for head in teaching):
        raise InputError(f"play reads the head {main}, so it needs a share, or else a --teacher")
    if phases and not any(phases.get(phase, 1) for phase in problem.phases):
        raise InputError("--phase-weights leaves out every phase; give one a weight above 0")
    if options.get("bots") and not problem.knows_bots:
        raise InputError("these games do not say who is a bot, so all are learned; drop --bots")


def check_has_rows(problem: Problem, dataset: Dataset, holdout: Holdout, extras: RowExtras) -> None:
    """Raises if the dataset has training games, and none of them has a turn to learn from."""
    examined = 0
    for shard in dataset.shards():
        games = dataset.read_games(problem.format, shard).rows
        games = games.filter(~holdout.mask(dataset, games))
        with explained(f"{dataset.location}/{games_file(shard)} is damaged", dataset.cure):
            if len(games) and problem.has_rows(dataset, games, extras):
                return
        examined += len(games)
    if examined:
        cure = "change --phase-weights" if extras.phase_weights else "train on other games"
        if problem.knows_bots and not extras.with_bots:
            cure += ", or add --bots if these are bots' games"
        raise InputError(
            f"none of the {examined:,} training games in {dataset.location} has "
            f"{problem.needs}; {cure}"
        )


def labelled_positions(sims: LabelSet) -> int:
    """Counts the positions in finished files, up to the first gap. Raises if there are none."""
    positions = 0
    for span in sims.shards():
        if span.first == positions:
            positions += span.games
    if not positions:
        raise InputError(f"{sims.location} has no finished file yet; run rackmill sim")
    return positions


def _with_defaults(request: RunRequest) -> dict[str, Any]:
    presets, parent = request.problem.presets, request.parent
    chosen: dict[str, Any] = {
        "preset": next(iter(presets)),
        "relative_bias": False,
        "optimizer": "muon",
    }
    if parent:
        chosen |= {name: parent.options[name] for name in chosen if name in parent.options}
        # Inherit the auxiliary heads' shares, but not those of the main, teacher or ranking heads.
        shares = parent.options.get("head_shares", {})
        if parent.problem == request.problem.name:
            _, *heads = request.problem.heads(parent.shape)
            if inherited := {head: shares[head] for head in heads if head in shares}:
                chosen["head_shares"] = inherited
        else:
            chosen["preset"] = next(iter(presets))
    chosen |= request.options
    preset = presets[chosen["preset"]]
    rate = preset.learning_rates[chosen["optimizer"]] * (_FINE_TUNE_RATE_SHARE if parent else 1)
    defaults = {"learning_rate": rate, "batch_size": preset.batch_size, "follow": False}
    if not chosen.keys() & {"steps", "minutes"}:
        defaults["passes"] = DEFAULT_PASSES
    return defaults | {"seed": fresh_seed()} | chosen


def _check_parent(
    problem: Problem,
    parent: StoredNet,
    shape: Shape,
    assets: Mapping[str, Mapping[str, str]],
    any_lexicon: bool,
) -> None:
    if (parent.problem, parent.shape) != (problem.name, shape):
        is_alike = parent.problem == problem.name
        theirs = problem.describe(parent.shape) if is_alike else f"a {parent.problem} one"
        raise InputError(
            f"the checkpoint's net is {theirs}, and this run's would be {problem.describe(shape)}; "
            "leave out --preset and the other options of its shape, or name it as the --teacher"
        )
    for role, trained in sorted(
        parent.origin["assets"].items(), key=lambda item: item[0] != "tiles"
    ):
        may_differ = role != "tiles"
        if trained["identity"] != assets[role]["identity"] and not (may_differ and any_lexicon):
            raise InputError(
                f"the checkpoint was trained with the {role} {trained['name']}, and these games "
                f"use another, {assets[role]['name']}{'; add --any-lexicon' if may_differ else ''}"
            )


def _training_games(
    problem: Problem, dataset: Dataset, holdout: Holdout, options: Mapping[str, Any]
) -> int:
    """Counts a dataset's training games, including with `follow` those that are yet to come."""
    extras = RowExtras(options.get("phase_weights", {}), with_bots=options.get("bots", False))
    check_has_rows(problem, dataset, holdout, extras)
    games = int(holdout.training_counts(dataset, list(dataset.shards())).sum())
    if options["follow"]:
        games = max(games, dataset.layout().goal * (ONE_IN - 1) // ONE_IN)
    if games == 0:
        raise no_games(dataset)
    return games
