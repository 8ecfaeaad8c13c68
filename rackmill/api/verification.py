"""`rackmill verify`."""

from dataclasses import dataclass, field, replace
from functools import partial

from cluster.placement import Placement
from cluster.pool import Job, WorkerFactory
from cluster.runner import staying_connected
from engine.errors import StorageError
from labelers.side_tables import SideTableWriter
from rackmill.api.shard_checks import Findings, Problems, ShardChecker, reason
from rackmill.jobs import run_on_shards
from rackmill.options import VerifyOptions
from rackmill.progress import say
from rackmill.registry import game_of
from rackmill.signatures import takes
from schemas.dataset import GAMES_FOLDER, Dataset, labels_folder
from schemas.layout import Shard
from workers.games import game_writer
from workers.nets.judges import Nets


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

    With `repair`, bad files are set aside, and those that the seed fixes are made again.
    """
    placement, progress = Placement.among(options), options.progress
    opened = Dataset(options.dataset)
    if problems := _asset_problems(opened):
        return Verification(games=0, regenerated=0, problems=problems)
    if why_not := _why_not_repeatable(opened):
        say(f"verify: {why_not}, so none is regenerated", progress)
    sample = 0 if why_not else options.sample
    checker = Job("verify", partial(ShardChecker, game_of(opened), opened.location, sample))
    findings: dict[Shard, Findings] = {}

    def check() -> Verification:
        shards = opened.shards()
        run_on_shards(
            checker, shards, placement, progress, finished=findings, on_result=findings.__setitem__
        )
        problems = _layout_problems(opened, set(shards)) | _label_set_problems(opened, findings)
        for found in findings.values():
            problems |= found.problems
        return Verification(
            games=sum(shard.games for shard in findings),
            regenerated=sum(found.regenerated for found in findings.values()),
            problems=dict(sorted(problems.items())),
        )

    if not options.repair:
        return check()
    with staying_connected(placement):
        repairs: dict[str, str] = {}
        # Twice, since a damaged shard's labels can be checked only once it is mended.
        for _ in range(2):
            done = _repair(opened, check().problems, not why_not, placement, progress)
            for file in done:
                findings.pop(Shard.from_file_name(file.rpartition("/")[2]), None)  # type: ignore[arg-type]
            repairs |= done
        return replace(check(), repairs=repairs)


def _why_not_repeatable(dataset: Dataset) -> str | None:
    """Says why this engine would not play the same games again, or returns None if it would."""
    if dataset.manifest.is_imported:
        return "these games were imported"
    if not dataset.manifest.is_of_this_engine:
        return "another engine version made these games"
    if not game_of(dataset).has_repeatable_players(dataset.manifest):
        return "a transformer played these games"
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
    doomed = [f for f in problems if f.endswith((".parquet", ".part")) and dataset.store.exists(f)]
    if not repeatable:
        # Labels go first, so that a kill cannot leave them without their games.
        labels = game.label_set.label_files(dataset, games)
        doomed = [file for files in labels.values() for file in files] + doomed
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
        writer = partial(game_writer, dataset.location, game.format, game.player, Nets())
        make_again(GAMES_FOLDER, writer, games)
    present = dataset.shards()
    for table in game.side_tables:
        folder = labels_folder(table.name)
        shards = [s for s in bad_shards(folder) if s in present and s not in games]
        make_again(folder, partial(SideTableWriter, dataset.location, game.format, table), shards)
    return dict(sorted(repairs.items()))


def _asset_problems(dataset: Dataset) -> Problems:
    problems = {}
    for role, entry in dataset.manifest.assets.items():
        if not dataset.store.exists(entry.file):
            problems[entry.file] = "is missing; repeat the command that made this dataset"
            continue
        try:
            dataset.read_asset(role)
        except StorageError as error:
            problems[entry.file] = reason(dataset, entry.file, error)
    return problems


def _layout_problems(dataset: Dataset, present: set[Shard]) -> Problems:
    layout = dataset.layout()
    maker = "import" if dataset.manifest.is_imported else "gen"
    if present and not layout.extent:
        cure = (
            "run the import again to finish it" if maker == "import" else "restore it from a copy"
        )
        return {"requests": f"is missing; {cure}"}
    problems = {
        f"{GAMES_FOLDER}/{shard.file_name}": f"is missing; rackmill {maker} will make it"
        for shard in layout.shards(layout.goal)
        if shard not in present
    }
    laid_out = set(layout.shards(layout.extent))
    # A missing shard's labels stay valid if the seed will give the same games again.
    labelled = present if _why_not_repeatable(dataset) else laid_out
    label_folders = (labels_folder(table.name) for table in game_of(dataset).side_tables)
    expected = {GAMES_FOLDER: laid_out} | dict.fromkeys(label_folders, labelled)
    for folder, shards in expected.items():
        for name in dataset.store.entries(folder):
            if name.endswith(".parquet") and Shard.from_file_name(name) not in shards:
                problems[f"{folder}/{name}"] = "matches none of this dataset's game shards"
    return problems


def _label_set_problems(dataset: Dataset, findings: dict[Shard, Findings]) -> Problems:
    checksums = {shard.file_name: found.checksum for shard, found in findings.items()}
    problems = {}
    for name, folder in game_of(dataset).label_set.of_dataset(dataset).items():
        for file, fault in folder.faults(checksums):
            file = f"{labels_folder(name)}/{file}"
            problems[file] = reason(dataset, file, fault)
    return problems
