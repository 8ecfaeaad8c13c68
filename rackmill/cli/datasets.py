"""The subcommands that work on a whole dataset."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

import click

import rackmill
from rackmill.cli.flags import Result, flags, json_option, prints_result
from rackmill.options import GenOptions, ImportOptions, VerifyOptions
from rackmill.printing import aligned, echo_json
from rackmill.scrabble.options import LabelOptions

_EXAMPLES_SHOWN = 3


@click.command()
@flags(GenOptions)
@prints_result
def gen(**options: Any) -> Result:
    """Play games into a dataset, or finish or extend one."""
    found = rackmill.generate(progress=True, **options)
    return found, f"{found.path} holds {found.games:,} games"


@click.command("import")
@flags(ImportOptions)
@prints_result
def import_games(**options: Any) -> Result:
    """Make a dataset from PGN, Macondo's turn logs, GCG files or folders of them."""
    result = rackmill.import_games(progress=True, **options)
    lines = [f"{result.path} holds {result.games:,} games"]
    for heading, causes in (("kept in spite of", result.mended), ("left out for", result.skipped)):
        for cause, found in causes.items():
            lines.append(f"{heading} {cause}: {found.games:,}")
            lines += [f"  {example}" for example in found.examples[:_EXAMPLES_SHOWN]]
    return result, "\n".join(lines)


@click.command()
@flags(LabelOptions)
@prints_result
def label(**options: Any) -> Result:
    """Write training targets, or a table of turns, beside a dataset's games."""
    labels = rackmill.label(progress=True, **options)
    return labels, f"{labels.path} covers {labels.games:,} games"


@click.command()
@click.argument("dataset", metavar="DATASET|RUN|MATCH|FOLDER|NET")
@prints_result
def info(dataset: str) -> Result:
    """Describe a dataset or a net, or say how far a run, match, tournament or sim has come."""
    from rackmill.api.labels import side_tables_of
    from rackmill.api.nets import names_a_net, net_info
    from rackmill.api.summary import dataset_info, job_progress, stage_progress
    from schemas.dataset import Dataset
    from schemas.manifest import with_names

    if names_a_net(dataset):
        return _described_net(net_info(dataset))
    if stages := stage_progress(dataset):
        return stages, "\n".join(f"{name}: {_progress_text(job)}" for name, job in stages.items())
    if job := job_progress(dataset):
        return job, _progress_text(job)
    found = dataset_info(dataset)
    goal = f" of {found.games_requested:,}" if found.games < found.games_requested else ""
    lines = {"games": f"{found.games:,}{goal}", "game": found.game, **found.figures()}
    for key, value in found.recipe.items():
        lines[key.replace("_", " ")] = with_names(str(value), found.nets)
    lines["seed"] = str(found.seed)
    tables = {table.name for table in side_tables_of(Dataset(dataset))}
    covered = (
        f"{name} ({count:,} {'games' if name in tables else 'positions'})"
        for name, count in found.labels.items()
    )
    lines["labels"] = ", ".join(covered) or "none"
    lines |= {f"{name} so far": _progress_text(job) for name, job in found.unfinished.items()}
    return found, aligned(lines)


def _described_net(net: "rackmill.NetInfo") -> Result:
    lines = {
        "net": f"{net.kind}, for {net.game}",
        "identity": net.identity,
        "inputs": ", ".join(f"{name} {axes}" for name, axes in net.inputs.items()),
        "outputs": ", ".join(net.outputs),
        **net.trained_with,
        "datasets": ", ".join(identity[:16] for identity in net.datasets),
        "checkpoint": net.checkpoint and f"{net.checkpoint[:16]}, at step {net.step:,}",
    }
    return net, aligned(lines)


def _progress_text(job: "rackmill.JobProgress") -> str:
    parts = [f"{job.done:,}{f' of {job.total:,}' if job.total else ''} {job.noun}"]
    if job.win_rate is not None:
        from workers.match_statistics import Score

        parts += [f"win rate {Score(job.done // 2, job.win_rate, job.ci95)}"]
        if job.adjusted_win_rate is not None:
            parts += [f"adjusted {Score(job.done // 2, job.adjusted_win_rate, job.adjusted_ci95)}"]
    if job.rate and job.seconds_left:
        left = timedelta(seconds=round(job.seconds_left))
        parts += [f"{job.rate:,.1f} a second", f"{left} to go"]
    if job.idle_seconds is not None:
        parts += [f"last written {timedelta(seconds=round(job.idle_seconds))} ago"]
    return ", ".join(parts)


@click.command()
@flags(VerifyOptions)
@json_option
def verify(as_json: bool, **options: Any) -> int:
    """Check every game and label; exit 1 and name each bad file."""
    result = rackmill.verify(progress=True, **options)
    if as_json:
        echo_json({"ok": result.ok, **asdict(result)})
    else:
        for file, problem in [*result.repairs.items(), *result.problems.items()]:
            click.echo(f"{file} {problem}")
        verdict = "ok" if result.ok else f"bad files: {len(result.problems):,}"
        checked = f"{result.games:,} games checked, {result.regenerated:,} regenerated; "
        click.echo(checked + verdict if result.games else verdict)
    return 0 if result.ok else 1
