"""`rackmill info`."""

import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from engine.files import FilePath
from rackmill.api.labels import LABEL_SETS
from rackmill.api.match_results import stored_score
from rackmill.api.nets import NetInfo, names_a_net, net_info
from rackmill.registry import game_of
from rackmill.results import DatasetInfo, JobProgress
from rackmill.signatures import checks_types
from schemas.dataset import Dataset, labels_folder
from schemas.label_sets import LabelSet
from schemas.layout import Shard
from schemas.matches import MatchFolder
from schemas.pipelines import PipelineFolder
from schemas.stores.locations import open_store
from schemas.stores.store import Entry
from schemas.tournaments import TournamentFolder
from trainer.run import Run

_MOST_FOOTERS = 500  # beyond this, the scores come from an even sample of the shards
_RECENT_SECONDS = 300


@checks_types
def info(dataset: FilePath) -> DatasetInfo | NetInfo:
    """Describe a dataset, which may still be growing, or a net's file."""
    return net_info(dataset) if names_a_net(dataset) else dataset_info(dataset)


def dataset_info(location: FilePath) -> DatasetInfo:
    opened = Dataset(location)
    shards, goal, manifest = opened.shards(), opened.layout().goal, opened.manifest
    game, games = game_of(opened), sum(shard.games for shard in shards)
    sample = list(shards)[:: len(shards) // _MOST_FOOTERS + 1]
    with ThreadPoolExecutor(16) as pool:
        notes = list(pool.map(partial(opened.read_notes, game.records.game_format), sample))
    sampled = sum(shard.games for shard in sample)
    totals = [name for name, value in notes[0].items() if isinstance(value, int)] if notes else []
    means = {name: sum(each[name] for each in notes) / sampled for name in totals}

    kind = game.records.label_set
    sims, sim_names = (kind.of_dataset(opened), kind.locations_in(opened)) if kind else ({}, {})
    labels = {
        name: _sim_progress(sims[name])
        if name in sims
        else _shard_progress(opened.shards(labels_folder(name)), games)
        for name in opened.label_names()
        if name in sims or name not in sim_names
    }
    labels = {name: job for name, job in labels.items() if job.done or name in sims}
    jobs = {"gen": _shard_progress(shards, goal)} | labels
    found = DatasetInfo(
        path=opened.location,
        games=games,
        games_requested=goal,
        shards=len(shards),
        bytes=sum(entry.size for entry in shards.values()),
        tie_rate=means.get("ties", 0.0) if games else None,
        labels={name: job.done for name, job in labels.items()},
        unfinished={name: job for name, job in jobs.items() if job.done < (job.total or 0)},
        seed=manifest.seed,
        recipe=manifest.settings,
        engine_signature=manifest.engine_signature,
        nets=manifest.names,
        game=game.name,
    )
    return game.records.describe(found, manifest, means)


def job_progress(location: FilePath) -> JobProgress | None:
    """Returns the progress of a training run, a match or sim labels, and otherwise None."""
    for kind in LABEL_SETS:
        if labels := kind.find(location):
            return _sim_progress(labels)
    if match := MatchFolder.find(location):
        return _match_progress(match)
    if not (run := Run.find(location)):
        return None
    saved = run.store.entries("checkpoints").values()
    last, steps = run.latest(), run.record.plan.steps
    seconds = last.seconds if last else 0
    rate = last.step / seconds if last and seconds else None
    left = 60 * (run.record.plan.minutes or 0) - seconds
    return JobProgress(
        done=last.step if last else 0,
        total=steps,
        noun="steps",
        rate=rate,
        seconds_left=max(steps / rate - seconds if steps else left, 0) if rate else None,
        idle_seconds=min((max(time.time() - entry.modified, 0) for entry in saved), default=None),
    )


def stage_progress(location: FilePath) -> dict[str, JobProgress]:
    """Returns the progress of each stage of a recipe, or match of a tournament, that has begun."""
    if tournament := TournamentFolder.find(location):
        return {str(two): _match_progress(match) for two, match in tournament.matches().items()}
    store, stages = open_store(location), {}
    for net in store.folders("") if store.exists(PipelineFolder.FILE) else ():
        for stage in (f"{net}/{name}" for name in store.folders(net)):
            if games := Dataset.find(f"{store.location}/{stage}"):
                stages[stage] = _shard_progress(games.shards(), games.layout().goal)
            elif job := job_progress(f"{store.location}/{stage}"):
                stages[stage] = job
    return stages


def _match_progress(match: MatchFolder) -> JobProgress:
    progress, score = _shard_progress(match.shards(), match.layout().goal), stored_score(match)
    if adjusted := stored_score(match, adjusted=True):
        progress = replace(
            progress, adjusted_win_rate=adjusted.win_rate, adjusted_ci95=adjusted.ci95
        )
    return replace(progress, win_rate=score.win_rate, ci95=score.ci95) if score else progress


def _sim_progress(labels: LabelSet) -> JobProgress:
    return _progress(labels.counted_files(), labels.planned(), "positions")


def _shard_progress(shards: Mapping[Shard, Entry], total: int) -> JobProgress:
    return _progress(((shard.games, entry) for shard, entry in shards.items()), total, "games")


def _progress(files: Iterable[tuple[int, Entry]], total: int, noun: str) -> JobProgress:
    written = sorted((entry.modified, count) for count, entry in files)
    done, last = sum(count for _, count in written), written[-1][0] if written else None
    recent = [(when, count) for when, count in written if last and when > last - _RECENT_SECONDS]
    span = recent[-1][0] - recent[0][0] if recent else 0
    rate = sum(count for _, count in recent[1:]) / span if span else None
    return JobProgress(
        done=done,
        total=total,
        noun=noun,
        rate=rate,
        seconds_left=max(total - done, 0) / rate if rate else None,
        idle_seconds=max(time.time() - last, 0) if last else None,
    )
