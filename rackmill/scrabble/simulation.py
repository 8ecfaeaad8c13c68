"""`rackmill sim`."""

import re
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from cluster.placement import Placement, Where
from cluster.pool import Job
from engine.errors import explained
from engine.files import content_lines, read_file
from engine.native import SIGNATURE
from engine.scrabble.notation.cgp import check_lexicon_name, format_cgp, parse_cgp
from engine.scrabble.sim import SimSettings
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Asset, FilePath, Lexicon
from engine.scrabble.words.lexicon_files import read_assets
from labelers.scrabble.sim_plan import Filters, cgp_choices, extend_plan, stored_choices
from labelers.scrabble.sims import SimLabeller, SimWork
from rackmill.arguments import from_fields, given, whole
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_units
from rackmill.progress import Tally, say
from schemas.assets import asset_entries
from schemas.dataset import Dataset, labels_folder
from schemas.manifest import Manifest, fresh_seed
from schemas.scrabble.sims import DEFAULT_NAME, SimFolder
from trainer.settings import check_seed
from workers.scrabble.matchup import check_same_manifest, choose_assets

MAX_POSITIONS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class SimLabels:
    path: str
    positions: int
    seed: int
    settings: dict[str, Any]


@user_errors()
def sim(
    source: FilePath,
    positions: int | None = None,
    *,
    name: str | None = None,
    out: FilePath | None = None,
    plies: int | None = None,
    candidates: int | None = None,
    iterations: int | None = None,
    opponent_racks: str | None = None,
    win_table: FilePath | None = None,
    phase: str | None = None,
    min_unseen: int | None = None,
    max_unseen: int | None = None,
    max_spread: int | None = None,
    held_out: bool | None = None,
    seed: int | None = None,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    tiles: FilePath | None = None,
    progress: bool = False,
    **where: Unpack[Where],
) -> SimLabels:
    """Label positions from a dataset, or from a file of CGPs, until there are `positions` labels.

    The options are those of `rackmill sim`. On existing labels, one left as None takes their value,
    and one that contradicts them is an error.
    """
    placement = Placement(**where)
    positions, seed = whole(positions, "positions"), whole(seed, "seed")
    if positions is not None and not 1 <= positions <= MAX_POSITIONS:
        raise RackmillError(f"positions must be from 1 to {MAX_POSITIONS:,}, not {positions:,}")
    numbers = {"plies": plies, "candidates": candidates, "iterations": iterations}
    numbers |= {"min_unseen": min_unseen, "max_unseen": max_unseen, "max_spread": max_spread}
    asked = given(**{key: whole(value, key) for key, value in numbers.items()})
    asked |= given(opponent_racks=opponent_racks, phase=phase, held_out=held_out)

    dataset = (
        None if Path(source).is_file() or (out and not Dataset.find(source)) else Dataset(source)
    )
    named = read_assets(lexicon, leaves, tiles)
    location = _labels_location(dataset, name, out, positions, named, asked)
    existing = SimFolder.find(location)
    words = Lexicon(dataset.read_assets() if dataset else choose_assets(existing, named))
    wins = _choose_win_table(existing, win_table, words)
    recipe = (existing.manifest.recipe if existing else {}) | asked
    settings, filters = from_fields(SimSettings, recipe), from_fields(Filters, recipe)
    seed = seed if seed is not None else existing.manifest.seed if existing else fresh_seed()
    check_seed(seed)

    if dataset:
        choices = partial(stored_choices, dataset, filters, seed)
    else:
        was_named = lexicon is not None or existing is not None
        choices = partial(cgp_choices, _read_cgps(Path(source), words, settings, was_named))
    if not existing and not next(choices(), None):
        raise RackmillError(f"{source} has no position{' that passes the filters' * bool(dataset)}")

    assets = words.assets | {"win_table": wins.file}
    recipe = {key: value for key, value in asdict(settings).items() if key != "drops_moves"}
    recipe |= asdict(filters) | {"dataset": dataset.manifest.identity if dataset else None}
    entries = asset_entries(assets, words.identity | {"win_table": wins.identity})
    manifest = Manifest(seed, SIGNATURE, recipe, entries)
    folder = existing or SimFolder.create(location, manifest)
    check_same_manifest(location, folder.manifest, manifest, "--name" if dataset else "--out")
    folder.publish_assets(assets)
    say(f"sim: {words.describe()}, {settings}, seed {seed}", progress)

    wanted = positions or MAX_POSITIONS
    if (planned := extend_plan(folder, choices, wanted)) < (positions or 0):
        say(f"sim: only {planned:,} positions can be chosen, so all of them are labelled", progress)
    work = SimWork(folder, dataset, words.tiles, wanted)
    job = Job("sim", partial(SimLabeller, assets, settings, seed))
    tally = Tally("positions", work.total, work.total - work.left)
    try:
        run_units(job, work.units(settings), tally, placement, progress, work.record)
    finally:
        work.save()
    labelled = sum(span.games for span in folder.finished())
    return SimLabels(path=folder.store.location, positions=labelled, seed=seed, settings=recipe)


def _labels_location(
    dataset: Dataset | None,
    name: str | None,
    out: FilePath | None,
    positions: int | None,
    named: dict[str, Asset],
    asked: dict[str, Any],
) -> str:
    if dataset is None:
        if out is None or name is not None or from_fields(Filters, asked) != Filters():
            raise RackmillError("a file of CGPs needs --out, and takes neither --name nor filters")
        return str(out)
    if positions is None:
        raise RackmillError("say how many of the dataset's positions to label, with --positions")
    if out is not None or named:
        raise RackmillError("a dataset brings its lexicon, and keeps its labels under --name")
    name = DEFAULT_NAME if name is None else name
    if not re.fullmatch(r"(?!targets-)\w[\w.-]{0,63}", name):
        raise RackmillError(f"'{name}' cannot name sim labels; use letters, digits and -")
    return f"{dataset.location}/{labels_folder(name)}"


def _choose_win_table(
    existing: SimFolder | None, named: FilePath | None, words: Lexicon
) -> WinTable:
    entry = existing.manifest.assets["win_table"] if existing else None
    if named is None and existing and entry and existing.store.exists(entry.file):
        return WinTable(Asset(*existing.read_assets()["win_table"]))
    return WinTable.load(named, words.tiles)


def _read_cgps(file: Path, lexicon: Lexicon, settings: SimSettings, was_named: bool) -> list[str]:
    """All are checked before any is labelled, and given one spelling."""
    data, cgps = read_file(file), []
    with explained(str(file)):
        lines = list(content_lines(data))
    for number, line in lines:
        with explained(f"{file}, line {number}"):
            check_lexicon_name(line, lexicon.name, was_named)
            cgps.append(format_cgp(settings.as_seen(parse_cgp(line, lexicon.tiles)), lexicon.tiles))
    return cgps
