"""`rackmill match`."""

import tempfile
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import InputError
from engine.move_clock import seconds_a_move
from rackmill.game import Game
from rackmill.game_parts import Setup
from rackmill.jobs import run_units
from rackmill.options import MatchOptions
from rackmill.progress import Tally, say
from rackmill.registry import for_game, game_of, game_of_players, takes_games_options
from rackmill.results import MatchResult
from schemas.dataset import Dataset
from schemas.fingerprints import check_unchanged
from schemas.folder import choose_seed
from schemas.layout import Request, Shard
from schemas.matches import MatchFolder, ShardResults
from schemas.stores.locations import Location
from workers.games import MatchShard, MatchWork, PlayedShard, match_player
from workers.match_statistics import (
    Floats,
    Score,
    SequentialTest,
    Stop,
    ci95,
    elo_of,
    pair_scores,
    tally_of,
)
from workers.nets.judges import Nets, fingerprints_of


@takes_games_options(MatchOptions)
def match(options: MatchOptions, **added: Any) -> MatchResult:
    """Play game pairs between two player specs. The options are those of `rackmill match`.

    If `out` holds a match, an option left as None takes its value.
    """
    existing = None if options.out is None else MatchFolder.find(options.out)
    game = game_of_players([options.player, options.opponent], existing)
    return play_match(game, for_game(game, options, added))


def play_match(game: Game, options: MatchOptions) -> MatchResult:
    placement = Placement.among(options)
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        out = scratch if options.out is None else options.out
        existing = MatchFolder.find(out)
        seed = choose_seed(options.seed, existing)
        pairs, sprt = _length(options, existing)
        options = replace(options, seed=seed, pairs=pairs, sprt=sprt)
        setup = game.players.set_up_match(options, existing)
        board = open_match(setup, options, out)
        say(f"match: {setup.description}, seed {seed}", options.progress)
        home = None if options.out is None else board.folder.location
        play_together("match", [board], placement, options.progress, home)
        board.settle()
        return board.result()


def open_match(setup: Setup, options: MatchOptions, out: Location) -> "Scoreboard":
    """Makes or checks a match's folder. The options must have their seed and their pairs."""
    assert options.seed is not None
    assert options.pairs is not None
    # A function has no spec but that in the settings.
    given = {"player": options.player, "opponent": options.opponent}
    named = [p if isinstance(p, str) else setup.settings[role] for role, p in given.items()]
    manifest = setup.manifest(options.seed)
    folder = MatchFolder.open_match(out, manifest, options.keep_games, named, options.sprt)
    fingerprints = fingerprints_of(setup.models)
    check_unchanged(folder.store, fingerprints, has_work=bool(folder.shards()))
    if folder.keeps_games:
        kept = Dataset.open_for(folder.dataset_location, folder.manifest, setup.assets)
        check_unchanged(kept.store, fingerprints, has_work=bool(kept.shards()))
    board = Scoreboard(setup, folder, 2 * options.pairs, options.sprt)
    # A finished match from before matches kept their lexicon is left as it is.
    if options.out is not None and (folder.store.entries("assets") or not board.is_decided()):
        folder.keep(setup.assets)
    return board


def play_together(
    name: str,
    boards: Sequence["Scoreboard"],
    placement: Placement,
    progress: bool,
    home: str | None,
) -> None:
    """Plays what the matches lack as one job, so that no core waits for a match to end."""
    # Small shards mean slow players. They go first, and the quick ones fill the gaps at the end.
    waiting = sorted((b for b in boards if not b.is_decided()), key=lambda b: b.shards[0].games)
    if not waiting:
        return
    nets, service = Nets.split([model for board in boards for model in board.setup.models])
    job = Job(
        name,
        partial(match_player, [board.work() for board in waiting]),
        service,
        home=home,
        size=attrgetter("shard.games"),
        holds_gil=any(board.setup.holds_gil for board in waiting),
        wants_gpus=nets.want_gpus,
    )
    units = [MatchShard(n, shard) for n, board in enumerate(waiting) for shard in board.missing()]
    total = sum(shard.games for board in boards for shard in board.shards)
    note = boards[0].standing if len(boards) == 1 else str
    tally = Tally("games", total, total - sum(map(job.size, units)), note)

    def record(unit: MatchShard, played: PlayedShard) -> bool:
        waiting[unit.match].record(unit.shard, played)
        return all(board.is_decided() for board in waiting)

    run_units(job, (units, len(units)), tally, placement, progress, record)


def _length(options: MatchOptions, existing: MatchFolder | None) -> tuple[int, float | None]:
    """Returns the number of pairs, and the win rate of any test that may stop them early."""
    if not existing and not (options.player and options.opponent):
        raise InputError("name two players, or with --out the folder of a match to resume")
    if options.pairs:
        return options.pairs, options.sprt
    if not (existing and (games := existing.layout().goal)):
        raise InputError("say how many pairs to play, with --pairs")
    # Whoever extended it may have dropped the test.
    return games // 2, options.sprt or (None if existing.layout().was_extended else existing.sprt)


def stored_results(folder: MatchFolder, games: int | None = None) -> list[ShardResults]:
    """Returns the results that exist of the first `games` games, or of all that were asked for."""
    goal, results_format = games or folder.layout().goal, game_of(folder).results.results_format
    shards = (shard for shard in folder.shards() if shard.first < goal)
    return [folder.read_results(results_format, shard).before(goal) for shard in shards]


def rows_of(results: Sequence[ShardResults]) -> pa.Table:
    return pa.concat_tables(each.rows for each in results)


def scores_by_pair(results: Sequence[ShardResults], pairs: int) -> Floats:
    """Gives the first player's score in each pair, or NaN for one that is not played yet."""
    scores = np.full(pairs, np.nan)
    for each in results:
        first = each.shard.first // 2
        scores[first : first + len(each.rows) // 2] = pair_scores(_spreads(each.rows))
    return scores


def stored_score(folder: MatchFolder) -> Score | None:
    results = stored_results(folder)
    return Score.of_tally(tally_of(pair_scores(_spreads(rows_of(results))))) if results else None


class Scoreboard:
    """Stores a match's results as they come, and counts them in order."""

    def __init__(self, setup: Setup, folder: MatchFolder, games: int, sprt: float | None) -> None:
        self.setup, self.folder, self._games = setup, folder, games
        self._game = game = setup.game
        layout = folder.layout()
        request = Request(
            games, game.players.usual_shard_games(folder.manifest, games - layout.extent)
        )
        layout.ask_for(request)
        self._dataset = None
        if folder.keeps_games:
            self._dataset = Dataset(folder.dataset_location)
            self._dataset.layout().ask_for(request)
        self.shards: Sequence[Shard] = list(layout.shards(games))
        self._uncounted, self._stored = deque(self.shards), set(folder.shards())
        self._counted: list[ShardResults] = []
        self._tally = tally_of(np.zeros(0))
        self._test = None if sprt is None else SequentialTest(sprt)
        self._stop: Stop | None = None

    def missing(self) -> list[Shard]:
        return [shard for shard in self.shards if shard not in self._stored]

    def work(self) -> MatchWork:
        return MatchWork(
            self.folder.manifest,
            self.setup.assets,
            self._game.players.shard_player,
            None if self._dataset else self._game.results.result_rows,
            Nets.split(self.setup.models)[0],
        )

    def record(self, shard: Shard, played: PlayedShard) -> None:
        rows = played.rows
        if self._dataset:
            # Read back, since an earlier run may have kept other games under this name.
            self._dataset.write_games(self._game.records.game_format, shard, rows)
            games = self._dataset.read_games(self._game.records.game_format, shard).rows
            rows = self._game.results.result_rows(self.setup.assets, games)
        self.folder.write_results(self._game.results.results_format, shard, rows, played.times)
        self._stored.add(shard)

    def is_decided(self) -> bool:
        while self._uncounted and self._uncounted[0] in self._stored and not self._stop:
            shard = self._uncounted.popleft()
            stored = self.folder.read_results(self._game.results.results_format, shard)
            self._counted.append(stored.before(self._games))
            scores = pair_scores(_spreads(self._counted[-1].rows))
            self._tally += tally_of(scores)
            if self._test:
                self._stop = self._test.add(scores)
        return bool(self._stop) or not self._uncounted

    def standing(self) -> str:
        return f"win rate {Score.of_tally(self._tally)}" if self._tally.any() else ""

    def settle(self) -> None:
        """After an early stop, lowers the goal to the games counted, so none seem missing."""
        if self._stop:
            request = Request(sum(len(each.rows) for each in self._counted), self.shards[0].games)
            self.folder.layout().ask_for(request)
            if self._dataset:
                self._dataset.layout().ask_for(request)

    def result(self) -> MatchResult:
        games = 2 * self._stop.pairs if self._stop else self._games
        verdict = self._stop.verdict if self._stop else "undecided" if self._test else None
        return result_of(self.folder, [each.before(games) for each in self._counted], verdict)


def result_of(
    folder: MatchFolder, results: Sequence[ShardResults], verdict: str | None = None
) -> MatchResult:
    manifest, rows = folder.manifest, rows_of(results)
    ours, theirs = ([each.times[side] for each in results if each.times] for side in (0, 1))
    spreads, players = _spreads(rows), (manifest.settings["player"], manifest.settings["opponent"])
    scores = pair_scores(spreads)
    win_rate, margin = float(scores.mean()), ci95(scores)
    result = MatchResult(
        players=players,
        names=(manifest.named(players[0]), manifest.named(players[1])),
        seed=manifest.seed,
        pairs=len(scores),
        win_rate=win_rate,
        ci95=margin,
        swept=int((scores == 1).sum()),
        lost=int((scores == 0).sum()),
        verdict=verdict,
        wins=int((spreads > 0).sum()),
        draws=int((spreads == 0).sum()),
        losses=int((spreads < 0).sum()),
        elo=elo_of(win_rate),
        elo_range=(elo_of(win_rate - (margin or 1)), elo_of(win_rate + (margin or 1))),
        cpu_seconds_a_move=(seconds_a_move(ours), seconds_a_move(theirs)),
    )
    return game_of(folder).results.describe(result, rows)


def _spreads(rows: pa.Table) -> NDArray[np.int32]:
    return np.asarray(rows["score"].to_numpy() - rows["opponent_score"].to_numpy())
