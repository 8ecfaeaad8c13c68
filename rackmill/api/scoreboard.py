"""Keeps track of a match while it is played."""

from collections import deque
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from engine.errors import InputError
from rackmill.api.match_results import read_shard, result_of, shard_scores
from rackmill.game_parts import Setup
from rackmill.results import MatchResult
from schemas.dataset import Dataset
from schemas.layout import Request, Shard
from schemas.matches import LuckFolder, MatchFolder, ShardResults
from workers.games import MatchWork, PlayedShard
from workers.match_statistics import Score, SequentialTest, Stop, sums_of
from workers.nets.judges import Nets

_MOST_SHARD_GAMES_WITH_LUCK = 250  # measuring luck takes longer than most players do


class Scoreboard:
    """Stores a match's results as they come, and counts them in order."""

    def __init__(
        self,
        setup: Setup,
        folder: MatchFolder,
        luck: LuckFolder | None,
        games: int,
        sprt: float | None,
    ) -> None:
        self.setup, self.folder, self._luck, self._games = setup, folder, luck, games
        self._game = game = setup.game
        layout = folder.layout()
        size = game.players.usual_shard_games(folder.manifest, games - layout.extent)
        request = Request(games, min(size, _MOST_SHARD_GAMES_WITH_LUCK) if luck else size)
        layout.ask_for(request)
        self._dataset = None
        if folder.keeps_games:
            self._dataset = Dataset(folder.dataset_location)
            self._dataset.layout().ask_for(request)
        self.shards: Sequence[Shard] = list(layout.shards(games))
        self._uncounted, self._with_results = deque(self.shards), set(folder.shards())
        self._finished = (
            self._with_results & set(luck.shards()) if luck else set(self._with_results)
        )
        self._kept = set(self._dataset.shards() if self._dataset and luck else ())
        self._counted: list[ShardResults] = []
        self._sums = sums_of(np.zeros(0))
        # The SPRT uses adjusted scores only if the match began with --deluck, so that measuring
        # luck later cannot change its verdict.
        self._is_adjusted = bool(luck) and folder.began_with_deluck
        self._test = None if sprt is None else SequentialTest(sprt)
        self._stop: Stop | None = None

    def missing(self) -> list[Shard]:
        return [shard for shard in self.shards if shard not in self._finished]

    def kept_games(self, shard: Shard) -> pa.Table | None:
        """Returns a missing shard's games, if they were kept and their luck is to be measured."""
        if self._dataset and shard in self._kept:
            return self._dataset.read_games(self._game.records.game_format, shard).rows
        return None

    def work(self) -> MatchWork:
        return MatchWork(
            self.folder.manifest,
            self.setup.assets,
            self._game.players.shard_player,
            None if self._dataset else self._game.results.result_rows,
            Nets.split(self.setup.models)[0],
            self.setup.luck.make_meter if self.setup.luck else None,
        )

    def record(self, shard: Shard, played: PlayedShard) -> None:
        rows = played.rows
        if self._dataset:
            # Read back, since an earlier run may have kept other games under this name.
            self._dataset.write_games(self._game.records.game_format, shard, rows)
            games = self._dataset.read_games(self._game.records.game_format, shard).rows
            rows = self._game.results.result_rows(self.setup.assets, games)
        if self._luck and played.luck is not None:
            self._check_same_games(shard, rows)
            self._luck.write(shard, played.luck)  # first, so that every stored result has it
        self.folder.write_results(self._game.results.results_format, shard, rows, played.times)
        self._finished.add(shard)

    def _check_same_games(self, shard: Shard, rows: pa.Table) -> None:
        """Raises if a shard that was played again, for its luck, gave other results."""
        if shard in self._with_results and read_shard(self.folder, None, shard).rows != rows:
            file = f"{self.folder.location}/{self.folder.SHARDS}/{shard.file_name}"
            raise InputError(
                f"the luck of {shard} cannot be measured, since the players now play other games; "
                f"delete {file} to replace those games with new ones"
            )

    def is_decided(self) -> bool:
        while self._uncounted and self._uncounted[0] in self._finished and not self._stop:
            shard = self._uncounted.popleft()
            self._counted.append(read_shard(self.folder, self._luck, shard).before(self._games))
            scores = shard_scores(self._counted[-1], self._is_adjusted)
            self._sums += sums_of(scores)
            if self._test:
                self._stop = self._test.add(scores)
        return bool(self._stop) or not self._uncounted

    def standing(self) -> str:
        name = "adjusted win rate" if self._is_adjusted else "win rate"
        return f"{name} {Score.of_sums(self._sums)}" if self._counted else ""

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
