"""`rackmill plan`."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from cluster.placement import Placement, check_count, usable_cores
from cluster.pool import Job
from cluster.runner import run_job
from engine.scrabble.replay import Turns
from engine.scrabble.sim import SimSettings
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import FilePath, Lexicon
from engine.scrabble.words.lexicon_files import load_lexicon
from labelers.scrabble.sim_plan import BLOCK_POSITIONS, Filters
from labelers.scrabble.sims import Question, SimLabeller, SimUnit
from rackmill.arguments import given
from rackmill.errors import RackmillError, user_errors
from rackmill.progress import say
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.manifest import fresh_seed
from schemas.parquet import TableFormat
from schemas.scrabble.games import GAMES
from schemas.scrabble.sims import SIMS
from workers.games import GamePlayer
from workers.nets.judges import Nets
from workers.scrabble.matchup import Recipe, make_manifest
from workers.scrabble.players import GEN_TOP

_FEWEST_UNITS = 4


@dataclass(frozen=True, kw_only=True)
class Estimate:
    hours: float
    bytes: int
    cost: float | None  # None without a price
    cores: int
    rate_a_core: float  # games or positions a second
    pilot: int  # the games or positions that it did
    uncertainty: float  # half the 95% interval of `hours`, as a share, from the pilot's scatter


@dataclass(frozen=True)
class _Terms:
    total: int
    cores: int | None
    price: float | None
    pilot_seconds: float
    workers: int | None
    progress: bool

    def __post_init__(self) -> None:
        check_count("games or --positions", self.total, 1)
        check_count("cores", self.cores, 1)
        if not (0 < self.pilot_seconds < math.inf and 0 <= (self.price or 0) < math.inf):
            raise RackmillError("--pilot-seconds must be above 0, and --price at least 0")


@user_errors()
def plan_gen(
    games: int,
    *,
    cores: int | None = None,
    price: float | None = None,
    pilot_seconds: float = 15,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    tiles: FilePath | None = None,
    player: str | None = None,
    opponent: str | None = None,
    opening_plies: float | None = None,
    endgame_plies: int | None = None,
    any_lexicon: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Estimate:
    """Price `generate` on `cores` like this machine's, which together cost `price` an hour."""
    terms = _Terms(games, cores, price, pilot_seconds, workers, progress)
    words = load_lexicon(lexicon, leaves, tiles)
    options = given(opening_plies=opening_plies, endgame_plies=endgame_plies)
    asked = Recipe(**given(player=player, opponent=opponent or player), **options)
    recipe, models = asked.resolved(words, GEN_TOP, any_lexicon)
    nets, service = Nets.split(models)
    manifest = make_manifest(words, recipe, fresh_seed())
    play = GamePlayer(manifest, words.assets, nets, service(None) if service else None)
    shard_games = recipe.usual_shard_games(games)
    size = min(shard_games, 32 if recipe.has_net else 250)
    shards = (Shard(first, first + size - 1) for first in itertools.count(0, size))
    return _estimate(play, shards, GAMES, shard_games, terms)


@user_errors()
def plan_sim(
    dataset: FilePath,
    positions: int,
    *,
    cores: int | None = None,
    price: float | None = None,
    pilot_seconds: float = 60,
    workers: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Estimate:
    """Price `sim` likewise. `options` are its plies, candidates, iterations, racks and filters."""
    terms = _Terms(positions, cores, price, pilot_seconds, workers, progress)
    opened, options = Dataset(dataset), given(**options)
    filters = Filters(**{k: options.pop(k) for k in Filters.__dataclass_fields__ if k in options})
    words, random = Lexicon(opened.read_assets()), np.random.default_rng()
    questions = []
    for shard in opened.shards():
        games = opened.read_games(shard).rows
        turns = Turns(words.tiles, games)
        picks = random.permutation(np.transpose(filters.passing(games, turns)))[:BLOCK_POSITIONS]
        questions += [Question(n, 0, t, turns.situation(g, t)) for n, (g, t) in enumerate(picks)]
        if questions:
            break
    else:
        raise RackmillError(f"{opened.location} has no position that passes the filters")
    assets = words.assets | {"win_table": WinTable.load().file}
    label = SimLabeller(assets, SimSettings(**options), fresh_seed())
    units = (SimUnit(Shard(0, 0), [question]) for question in itertools.cycle(questions))
    return _estimate(label, units, SIMS, BLOCK_POSITIONS, terms)


def _estimate(
    work: Callable[[Any], pa.Table],
    units: Iterator[Any],
    table_format: TableFormat,
    file_rows: int,
    terms: _Terms,
) -> Estimate:
    """Every core of this machine works, since cores that share caches slow each other."""
    placement = Placement(terms.workers, local=True)
    threads, timings, tables = terms.workers or usable_cores(), [], []
    say(f"plan: a pilot of {terms.pilot_seconds:g} s on {threads} cores", terms.progress)

    def timed(unit: Any) -> None:
        started = time.perf_counter()
        table_format.encode(rows := work(unit), {})
        # Noted here, so that the slow units still running at the end count too.
        timings.append(time.perf_counter() - started)
        tables.append(rows)

    def is_over(*_: object) -> bool:
        return (
            time.time() - placement.started >= terms.pilot_seconds and len(tables) >= _FEWEST_UNITS
        )

    run_job(Job("plan", lambda: timed), units, 2**62, placement, is_over)
    rows, cores = pa.concat_tables(tables), terms.cores or threads
    rate = len(rows) / sum(timings)
    hours = terms.total / rate / cores / 3600

    # A file has a fixed part, which the pilot's few rows would overstate.
    whole = rows[: max(file_rows, 2)]
    half, full = (len(table_format.encode(whole[:n], {})) for n in (len(whole) // 2, len(whole)))
    a_row = (full - half) / (len(whole) - len(whole) // 2)
    a_file = full - a_row * len(whole)
    return Estimate(
        hours=hours,
        bytes=round(terms.total * a_row + math.ceil(terms.total / file_rows) * a_file),
        cost=None if terms.price is None else hours * terms.price,
        cores=cores,
        rate_a_core=rate,
        pilot=len(rows),
        uncertainty=float(1.96 * np.std(timings, ddof=1) / np.mean(timings) / len(timings) ** 0.5),
    )
