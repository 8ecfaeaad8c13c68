"""`rackmill verify`."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from cluster.placement import Placement
from cluster.pool import Job, WorkerFactory
from cluster.runner import staying_connected
from engine.errors import InputError
from labelers.side_tables import SideTableWriter
from rackmill.api.folder_checks import (
    Checked,
    check_label_set,
    check_match,
    check_requests,
    check_tournament,
    damaged_assets,
)
from rackmill.api.labels import LABEL_SETS, side_tables_of
from rackmill.api.shard_checks import Findings, Problems, ShardChecker
from rackmill.jobs import run_on_shards
from rackmill.options import VerifyOptions
from rackmill.progress import say
from rackmill.registry import game_of
from rackmill.signatures import takes
from schemas.dataset import GAMES_FOLDER, Dataset, games_file, labels_folder
from schemas.layout import Shard
from schemas.matches import MatchFolder
from schemas.stores.locations import open_store
from schemas.stores.store import Store
from schemas.tournaments import TournamentFolder
from workers.games import game_writer
from workers.nets.judges import Nets

_MISSING = "is missing"
_USUAL_SAMPLE = 0.01


@dataclass(frozen=True, kw_only=True)
class Verification:
    games: int  # in the shards that were examined
    regenerated: int  # games played again from the seed and found equal
    problems: Problems  # by file, relative to the dataset; after a repair, those that remain
    repairs: dict[str, str] = field(default_factory=dict)  # what was done, by file

    @property
    def ok(self) -> bool:
        return not self.problems


@takes(VerifyOptions)
def verify(options: VerifyOptions) -> Verification:
    """Check every file, replay every game, and regenerate a `sample` of each shard.

    With `repair`, bad files are set aside, and those that the seed determines are made again. The
    folder of a match, of a tournament or of sim labels can be checked too.
    """
    placement, progress = Placement.among(options), options.progress
    if options.sample and not Dataset.find(options.dataset):
        raise InputError(f"--sample is for a dataset, which {options.dataset} is not; leave it out")
    if checked := _check_other_folder(open_store(options.dataset), options.repair):
        return Verification(games=0, regenerated=0, **checked._asdict())
    opened = Dataset(options.dataset)
    problems, repairs = check_requests(opened, options.repair)
    if problems := problems | _asset_problems(opened):
        return Verification(games=0, regenerated=0, problems=problems, repairs=repairs)
    if why_not := _why_not_repeatable(opened):
        say(f"verify: {why_not}, so none is regenerated", progress)
    sample = 0 if why_not else _USUAL_SAMPLE if options.sample is None else options.sample
    checker = Job("verify", partial(ShardChecker, game_of(opened), opened.location, sample))
    findings: dict[Shard, Findings] = {}

    def check() -> Verification:
        shards = opened.shards()
        run_on_shards(
            checker, shards, placement, progress, finished=findings, on_result=findings.__setitem__
        )
        problems = _layout_problems(opened)
        for found in findings.values():
            problems |= found.problems
        return Verification(
            games=sum(shard.games for shard in findings),
            regenerated=sum(found.regenerated for found in findings.values()),
            problems=dict(sorted(problems.items())),
        )

    with staying_connected(placement) if options.repair else nullcontext():
        # Two passes, since a damaged shard's labels can be checked only once it is repaired.
        for _ in range(2 if options.repair else 0):
            done = _repair(opened, check().problems, not why_not, placement, progress)
            for file in done:
                findings.pop(Shard.from_file_name(file.rpartition("/")[2]), None)  # type: ignore[arg-type]
            repairs |= done
        found = check()
    labels = _check_label_sets(opened, findings, options.repair)
    return replace(
        found, problems=found.problems | labels.problems, repairs=repairs | labels.repairs
    )


def _check_other_folder(store: Store, repair: bool) -> Checked | None:
    if match := MatchFolder.find(store.location):
        return check_match(match, repair)
    if tournament := TournamentFolder.find(store.location):
        return check_tournament(tournament, repair)
    kinds = (kind for kind in LABEL_SETS if kind.lies_in(store))
    return next((check_label_set(kind, store.location, {}, repair) for kind in kinds), None)


def _why_not_repeatable(dataset: Dataset) -> str | None:
    """Says why this engine would not play the same games again, or returns None if it would."""
    if dataset.manifest.is_imported:
        return "these games were imported"
    if dataset.manifest.engine_signature != game_of(dataset).engine_version:
        return "another engine version made these games"
    if not game_of(dataset).players.are_repeatable(dataset.manifest):
        return "a transformer or another program played these games"
    return None


def _repair(
    dataset: Dataset, problems: Problems, repeatable: bool, placement: Placement, progress: bool
) -> dict[str, str]:
    game, layout = game_of(dataset), dataset.layout()
    if not layout.extent:
        return {}  # without a layout, a stray file cannot be told from a shard
    laid_out = set(layout.shards(layout.extent))

    def bad_shards(folder: str) -> list[Shard]:
        return sorted(shard for shard in laid_out if f"{folder}/{shard.file_name}" in problems)

    games = bad_shards(GAMES_FOLDER)
    # Leave alone the files reported missing: a running job may since have written them.
    faulty = (file for file, fault in problems.items() if not fault.startswith(_MISSING))
    doomed = [f for f in faulty if f.endswith(".parquet") and dataset.store.exists(f)]
    if game.records.label_set and not repeatable:
        # Move labels first, so that a kill cannot leave them without their games.
        labels = game.records.label_set.label_files(dataset, games)
        sound = {s for s in dataset.shards() if games_file(s) not in doomed}
        doomed = [f for s, files in labels.items() if s not in sound for f in files] + doomed
    moved = dataset.store.set_aside(doomed)
    repairs = {file: f"was moved to {new_name}" for file, new_name in moved.items()}

    def make_again(folder: str, factory: WorkerFactory, shards: list[Shard]) -> None:
        job = Job("repair", factory, writes_to=dataset.location)
        run_on_shards(job, shards, placement, progress)
        for file in (f"{folder}/{shard.file_name}" for shard in shards):
            repairs[file] = "was made again" + (
                f"; the old one is {moved[file]}" if file in moved else ""
            )

    if repeatable:
        writer = partial(
            game_writer,
            dataset.location,
            game.records.game_format,
            game.players.shard_player,
            Nets(),
        )
        make_again(GAMES_FOLDER, writer, games)
    present = dataset.shards()
    for table in side_tables_of(dataset):
        folder = labels_folder(table.name)
        shards = [s for s in bad_shards(folder) if s in present and s not in games]
        make_again(
            folder,
            partial(SideTableWriter, dataset.location, game.records.game_format, table),
            shards,
        )
    return dict(sorted(repairs.items()))


def _asset_problems(dataset: Dataset) -> Problems:
    files = (entry.file for entry in dataset.manifest.assets.values())
    missing = (file for file in files if not dataset.store.exists(file))
    cure = "is missing; repeat the command that made this dataset"
    return dict.fromkeys(missing, cure) | damaged_assets(dataset)


def _layout_problems(dataset: Dataset) -> Problems:
    """Finds missing and stray shards.

    It lists labels, then games, then requests. Jobs write them in the opposite order, so a running
    job causes no false report of a stray.
    """
    folders = [*(labels_folder(table.name) for table in side_tables_of(dataset)), GAMES_FOLDER]
    listed = {folder: dataset.store.entries(folder) for folder in folders}
    present, layout = set(dataset.shards()), dataset.layout()
    maker = "import" if dataset.manifest.is_imported else "gen"
    if present and not layout.extent:
        return {"requests": "is missing; run the import again to finish it"}
    problems = {
        f"{GAMES_FOLDER}/{shard.file_name}": f"{_MISSING}; rackmill {maker} will make it"
        for shard in layout.shards(layout.goal)
        if shard not in present
    }
    laid_out = set(layout.shards(layout.extent))
    # A missing shard's labels stay valid if the seed will give the same games again.
    labelled = present if _why_not_repeatable(dataset) else laid_out
    for folder, names in listed.items():
        shards = laid_out if folder == GAMES_FOLDER else labelled
        for name in names:
            if name.endswith(".parquet") and Shard.from_file_name(name) not in shards:
                problems[f"{folder}/{name}"] = "matches none of this dataset's game shards"
    return problems


def _check_label_sets(dataset: Dataset, findings: dict[Shard, Findings], repair: bool) -> Checked:
    checksums = {shard.file_name: found.checksum for shard, found in findings.items()}
    kind, all_sets = game_of(dataset).records.label_set, Checked({}, {})
    if kind is None:
        return all_sets
    for name, location in kind.locations_in(dataset).items():
        for gathered, found in zip(
            all_sets, check_label_set(kind, location, checksums, repair), strict=True
        ):
            gathered.update({f"{labels_folder(name)}/{file}": text for file, text in found.items()})
    return all_sets
