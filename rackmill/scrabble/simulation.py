"""`rackmill sim`."""

import os
import re
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import RackmillError, explained
from engine.files import FilePath, read_file
from engine.input_limits import POSITIONS
from engine.options import from_fields, given
from engine.scrabble.notation.cgp import cgp_operations, check_lexicon_name, format_cgp, parse_cgp
from engine.scrabble.notation.last_move import parse_last_move, with_last_move
from engine.scrabble.players import STARTER
from engine.scrabble.sim import SimSettings, warn_if_clairvoyant
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.text import content_lines
from labelers.holdout import Holdout
from labelers.scrabble.filters import Filters
from labelers.scrabble.sim_plan import cgp_choices, extend_plan, stored_choices
from labelers.scrabble.sims import SimLabeller, SimWork
from rackmill.game_parts import Setup
from rackmill.jobs import run_units
from rackmill.progress import Tally, say
from rackmill.scrabble.game import SCRABBLE
from rackmill.scrabble.options import MAX_POSITIONS, SimOptions
from rackmill.signatures import takes
from schemas.dataset import Dataset, labels_folder
from schemas.fingerprints import check_unchanged
from schemas.folder import choose_seed
from schemas.manifest import Assets
from schemas.scrabble.assets import asset_entries
from schemas.scrabble.games import GAMES, open_games
from schemas.scrabble.sims import BY_CONTENT, DEFAULT_NAME, NET_ROLE, SimFolder
from workers.nets.judges import Nets, Service, fingerprints_of
from workers.scrabble.lexicon_choice import choose_lexicon
from workers.scrabble.nets import OpenedNet, net_assets, open_net

# The defaults of --bench. Many positions with few deals tell players apart best. No move is dropped
# early, since that would bias its estimate.
_BENCH = {
    "model": STARTER,
    "plies": 2,
    "candidates": 6,
    "iterations": 32,
    "opponent_racks": "leave",
    "drops_moves": False,
}
_THIN = _BENCH | {"candidates": 8, "iterations": 6}


@dataclass(frozen=True, kw_only=True)
class SimLabels:
    path: str
    positions: int
    seed: int
    settings: dict[str, Any]


@takes(SimOptions)
def sim(options: SimOptions) -> SimLabels:
    """Label positions from a dataset, or from a file of CGPs, until there are `positions` labels.

    The options are those of `rackmill sim`. On existing labels, one left as None takes their value,
    and one that contradicts them is an error.
    """
    placement, source, progress = Placement.among(options), options.source, options.progress
    is_cgp_file = Path(source).is_file() or (options.out and not Dataset.find(source))
    dataset = None if is_cgp_file else open_games(source)
    named = options.lexicon, options.leaves, options.tiles
    location = _labels_location(dataset, options, any(named))
    existing = SimFolder.find(location)
    nets = [os.fspath(options.model)] if options.model and not options.any_lexicon else []
    words = choose_lexicon(*named, dataset or existing, nets)
    wins = _choose_win_table(existing, options.win_table, words)
    asked = (existing.manifest.settings if existing else {}) | options.given()
    (settings, net), filters = settings_and_net(asked, words, existing), Filters.among(asked)
    if options.win_table and not existing:
        settings.check_uses_win_table()
    seed = choose_seed(options.seed, existing)

    # Labels that were begun with games held out by id keep that split.
    holdout = Holdout(GAMES, [asked["dataset"]] if existing and BY_CONTENT not in asked else [])
    if dataset:
        choices = partial(stored_choices, dataset, filters, holdout, seed)
    else:
        was_named = options.lexicon is not None or existing is not None
        cgps = _read_cgps(Path(source), words, settings, was_named)
        if net and not all("lm" in cgp_operations(cgp) for cgp in cgps):
            warnings.warn(
                "a CGP lacks the last move, so the net sees none; "
                "lm gives it, but only with --opponent-racks inferred",
                stacklevel=3,
            )
        choices = partial(cgp_choices, cgps)
    if not existing and not next(choices(), None):
        wanted_kind = "position that passes the filters" if dataset else "position"
        raise RackmillError(f"{source} has no {wanted_kind}")

    assets = words.assets | {"win_table": wins.file}
    entries = asset_entries(assets, words.identity | {"win_table": wins.identity})
    stored = given(**asdict(settings)) | asdict(filters) | {"held_out": filters.held_out or False}
    for kind in ("bench", "thin"):
        if not stored[kind]:
            del stored[kind]
    if settings.drops_moves:
        del stored["drops_moves"]
    stored["dataset"] = dataset.manifest.identity if dataset else None
    if dataset and filters.held_out and holdout.is_by_content(dataset):
        stored[BY_CONTENT] = True
    if net:
        net_files, net_entries = net_assets({NET_ROLE: net})
        assets, entries, stored["model"] = assets | net_files, entries | net_entries, net.identity
    manifest = Setup(
        SCRABBLE, stored, "", assets, entries, names=net.names() if net else {}
    ).manifest(seed)
    folder = SimFolder.open_for(location, manifest, assets, "--name" if dataset else "--out")
    models = [net.model if net else None]
    check_unchanged(folder.store, fingerprints_of(models), has_work=bool(folder.counted_files()))
    say(f"sim: {words.describe()}, {settings}, seed {seed}", progress)

    wanted = options.positions or MAX_POSITIONS
    if (planned := extend_plan(folder, choices, wanted)) < (options.positions or 0):
        say(f"sim: only {planned:,} positions can be chosen, so all of them are labelled", progress)
    work = SimWork(folder, dataset, wanted)
    judged_by, service = Nets.split(models)
    job = Job("sim", partial(_labeller, assets, settings, seed, judged_by), service, home=location)
    tally = Tally("positions", work.total, work.total - work.left)
    try:
        run_units(job, work.units(settings), tally, placement, progress, work.record)
    finally:
        work.save()
    labelled = sum(span.games for span in folder.shards())
    return SimLabels(path=folder.location, positions=labelled, seed=seed, settings=stored)


def settings_of(asked: Mapping[str, Any]) -> SimSettings:
    settings: SimSettings = from_fields(SimSettings, _with_defaults(asked))
    return settings


def _with_defaults(asked: Mapping[str, Any]) -> dict[str, Any]:
    usual = _BENCH if asked.get("bench") else _THIN if asked.get("thin") else {}
    return {**usual, **asked}


def settings_and_net(
    asked: Mapping[str, Any], words: Lexicon, existing: SimFolder | None = None
) -> tuple[SimSettings, OpenedNet | None]:
    asked, settings = _with_defaults(asked), settings_of(asked)
    if "model" not in asked:
        if settings.model_use:
            raise RackmillError("--model-use needs --model")
        return settings, None
    net = open_net(os.fspath(asked["model"]), words, asked["any_lexicon"], existing)
    return settings.with_net(is_native=net.native is not None), net


def _labeller(
    assets: Assets, settings: SimSettings, seed: int, nets: Nets, service: Service | None = None
) -> SimLabeller:
    return SimLabeller(assets, settings, seed, *nets.judges(service))


def _labels_location(dataset: Dataset | None, options: SimOptions, names_files: bool) -> str:
    out, name = options.out, options.name
    if dataset is None:
        has_filters = any(value is not False for value in Filters.among(options).given().values())
        if out is None or name is not None or has_filters:
            raise RackmillError(
                "a file of CGPs needs --out, and takes no --name, --bench, --thin or filters"
            )
        return str(out)
    if options.positions is None:
        raise RackmillError("say how many of the dataset's positions to label, with --positions")
    if out is not None or names_files:
        raise RackmillError("a dataset brings its lexicon, and keeps its labels under --name")
    if name is None:
        name = "bench" if options.bench else "thin" if options.thin else DEFAULT_NAME
    if not re.fullmatch(r"(?!targets-)\w[\w.-]{0,63}", name):
        raise RackmillError(f"'{name}' cannot name sim labels; use letters, digits and -")
    return f"{dataset.location}/{labels_folder(name)}"


def _choose_win_table(
    existing: SimFolder | None, named: FilePath | None, words: Lexicon
) -> WinTable:
    entry = existing.manifest.assets["win_table"] if existing else None
    if named is None and existing and entry and existing.store.exists(entry.file):
        return WinTable(existing.read_asset("win_table"))
    return WinTable.load(named, words.tiles)


def _read_cgps(file: Path, lexicon: Lexicon, settings: SimSettings, was_named: bool) -> list[str]:
    """Reads and normalizes every CGP, so that a bad one is refused before any work starts."""
    data, cgps = read_file(file, POSITIONS), []
    with explained(str(file)):
        lines = content_lines(data, POSITIONS)
    for number, line in lines:
        with explained(f"{file}, line {number}"):
            check_lexicon_name(line, lexicon.name, was_named)
            position = parse_cgp(line, lexicon.tiles)
            warn_if_clairvoyant(position, settings.opponent_racks)
            infers = settings.opponent_racks == "inferred"
            last_move = parse_last_move(line, lexicon, position) if infers else None
            cgp = format_cgp(settings.as_seen(position), lexicon.tiles)
            cgps.append(with_last_move(cgp, last_move))
    return cgps
