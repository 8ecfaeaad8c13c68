"""`rackmill match`."""

import tempfile
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluster.placement import Placement
from cluster.pool import Job
from engine.errors import InputError
from rackmill.game import Game
from rackmill.jobs import run_on_shards
from rackmill.options import MatchOptions
from rackmill.progress import say
from rackmill.registry import for_game, game_of, game_of_players, takes_games_options
from rackmill.results import MatchResult
from schemas.dataset import Dataset
from schemas.fingerprints import check_unchanged
from schemas.folder import choose_seed
from schemas.layout import Request, Shard
from schemas.manifest import Assets
from schemas.matches import MatchFolder
from workers.games import match_player
from workers.match_statistics import (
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
        setup = game.players.set_up_match(options, existing)
        # A function has no spec but that in the settings.
        given = {"player": options.player, "opponent": options.opponent}
        named = [p if isinstance(p, str) else setup.settings[role] for role, p in given.items()]
        folder = MatchFolder.open_match(out, setup.manifest(seed), options.keep_games, named, sprt)
        fingerprints = fingerprints_of(setup.models)
        check_unchanged(folder.store, fingerprints, has_work=bool(folder.shards()))
        if folder.keeps_games:
            kept = Dataset.open_for(folder.dataset_location, folder.manifest, setup.assets)
            check_unchanged(kept.store, fingerprints, has_work=bool(kept.shards()))
        say(f"match: {setup.description}, seed {seed}", options.progress)
        board = _Scoreboard(game, folder, setup.assets, 2 * pairs, sprt)
        # A finished match from before matches kept their lexicon is left as it is.
        if options.out is not None and (folder.store.entries("assets") or not board.is_decided()):
            folder.keep(setup.assets)
        if not board.is_decided():
            nets, service = Nets.split(setup.models)
            summarize = None if folder.keeps_games else game.results.result_rows
            worker = partial(
                match_player,
                folder.manifest,
                setup.assets,
                game.players.shard_player,
                summarize,
                nets,
            )
            home = None if options.out is None else folder.location
            job = Job(
                "match",
                worker,
                service,
                home=home,
                holds_gil=setup.holds_gil,
                wants_gpus=nets.want_gpus,
            )
            run_on_shards(
                job,
                board.shards,
                placement,
                options.progress,
                finished=folder.shards(),
                on_result=board.record,
                note=board.standing,
            )
        board.settle()
        return board.result()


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


def stored_results(folder: MatchFolder) -> pa.Table | None:
    """Returns the results of the pairs that have been played, if any have."""
    goal, results_format = folder.layout().goal, game_of(folder).results.results_format
    tables = [
        folder.read_results(results_format, shard)[: goal - shard.first]
        for shard in folder.shards()
        if shard.first < goal
    ]
    return pa.concat_tables(tables) if tables else None


def stored_score(folder: MatchFolder) -> Score | None:
    rows = stored_results(folder)
    return Score.of_tally(tally_of(pair_scores(_spreads(rows)))) if rows else None


class _Scoreboard:
    """Stores results as they come, and counts them in order."""

    def __init__(
        self, game: Game, folder: MatchFolder, assets: Assets, games: int, sprt: float | None
    ) -> None:
        self._game, self._folder, self._assets, self._games = game, folder, assets, games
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
        self._counted: list[pa.Table] = []
        self._tally = tally_of(np.zeros(0))
        self._test = None if sprt is None else SequentialTest(sprt)
        self._stop: Stop | None = None

    def record(self, shard: Shard, rows: pa.Table) -> bool:
        if self._dataset:
            # Read back, since an earlier run may have kept other games under this name.
            self._dataset.write_games(self._game.records.game_format, shard, rows)
            rows = self._game.results.result_rows(
                self._assets, self._dataset.read_games(self._game.records.game_format, shard).rows
            )
        self._folder.write_results(self._game.results.results_format, shard, rows)
        self._stored.add(shard)
        return self.is_decided() and bool(self._stop)

    def is_decided(self) -> bool:
        while self._uncounted and self._uncounted[0] in self._stored and not self._stop:
            shard = self._uncounted.popleft()
            rows = self._folder.read_results(self._game.results.results_format, shard)
            rows = rows.slice(0, self._games - shard.first)
            self._counted.append(rows)
            scores = pair_scores(_spreads(rows))
            self._tally += tally_of(scores)
            if self._test:
                self._stop = self._test.add(scores)
        return bool(self._stop) or not self._uncounted

    def standing(self) -> str:
        return f"win rate {Score.of_tally(self._tally)}" if self._tally.any() else ""

    def settle(self) -> None:
        """After an early stop, lowers the goal to the games counted, so none seem missing."""
        if self._stop:
            request = Request(sum(map(len, self._counted)), self.shards[0].games)
            self._folder.layout().ask_for(request)
            if self._dataset:
                self._dataset.layout().ask_for(request)

    def result(self) -> MatchResult:
        rows = pa.concat_tables(self._counted).slice(
            0, 2 * self._stop.pairs if self._stop else None
        )
        verdict = self._stop.verdict if self._stop else "undecided" if self._test else None
        return result_of(self._folder, rows, verdict)


def result_of(folder: MatchFolder, rows: pa.Table, verdict: str | None = None) -> MatchResult:
    manifest = folder.manifest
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
    )
    return game_of(folder).results.describe(result, rows)


def _spreads(rows: pa.Table) -> NDArray[np.int32]:
    return np.asarray(rows["score"].to_numpy() - rows["opponent_score"].to_numpy())
