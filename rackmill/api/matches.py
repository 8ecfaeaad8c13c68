"""`rackmill match`."""

import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cluster.placement import Placement, Where
from cluster.pool import Job
from engine.scrabble.words.lexicon import FilePath
from engine.scrabble.words.lexicon_files import load_lexicon, read_leaves
from engine.scrabble.words.tiles import TileSet
from rackmill.arguments import whole
from rackmill.errors import RackmillError, user_errors
from rackmill.jobs import run_on_shards
from rackmill.progress import say
from schemas.assets import Assets
from schemas.layout import MAX_GAMES, Request, Shard
from schemas.manifest import Manifest, fresh_seed
from schemas.matches import MatchFolder
from workers.games import GamePlayer, opponent_lexicon
from workers.match_statistics import SequentialTest, Stop, ci95, pair_scores
from workers.matches import MatchPlayer, result_rows
from workers.nets.judges import Nets
from workers.scrabble.matchup import Recipe, check_same_manifest, make_manifest, open_dataset
from workers.scrabble.players import MATCH_TOP


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """From the first player's side. Where there are two figures, the first player's comes first."""

    players: tuple[str, str]
    seed: int
    pairs: int
    win_rate: float
    ci95: float | None  # half the interval's width; None for a single pair
    swept: int
    lost: int
    spread: float
    mean_scores: tuple[float, float]
    bingos: tuple[float, float]  # a game
    verdict: str | None  # of the sequential test: "better", "not better" or "undecided"


@user_errors()
def match(
    player: str,
    opponent: str,
    pairs: int,
    *,
    out: FilePath | None = None,
    keep_games: bool = False,
    sprt: float | None = None,
    lexicon: FilePath | None = None,
    leaves: FilePath | None = None,
    opponent_leaves: FilePath | None = None,
    tiles: FilePath | None = None,
    any_lexicon: bool = False,
    seed: int | None = None,
    opening_plies: float = 0,
    endgame_plies: int = 0,
    evaluators: int | None = None,
    progress: bool = False,
    **where: Unpack[Where],
) -> MatchResult:
    """Play game pairs between two player specs. The options are those of `rackmill match`."""
    placement = Placement(**where, services=evaluators)
    pairs, seed = whole(pairs, "pairs"), whole(seed, "seed")
    if not 1 <= pairs <= MAX_GAMES // 2:
        raise RackmillError(f"pairs must be from 1 to {MAX_GAMES // 2:,}, not {pairs:,}")
    if sprt is not None and not 0.5 < sprt < 1:
        raise RackmillError(f"--sprt is a win rate above 0.5 and below 1, such as 0.52; not {sprt}")
    if keep_games and out is None:
        raise RackmillError("--keep-games needs --out, the folder to keep them in")

    words = load_lexicon(lexicon, leaves, tiles)
    assets = dict(words.assets)
    if opponent_leaves is not None:
        assets["opponent_leaves"] = read_leaves(opponent_leaves)
    asked = Recipe(player, opponent, opening_plies, whole(endgame_plies, "endgame_plies"), True)
    recipe, models = asked.resolved(words, MATCH_TOP, any_lexicon)
    with tempfile.TemporaryDirectory(prefix="rackmill-") as scratch:
        describe = partial(make_manifest, words, recipe, opponents=opponent_lexicon(assets))
        folder = _open_folder(scratch if out is None else out, describe, seed, keep_games)
        say(f"match: {words.describe()}, seed {folder.manifest.seed}", progress)
        if opponent_leaves is not None:
            say(f"match: the opponent's leaves are {assets['opponent_leaves'].name}", progress)
        tally = _Tally(folder, assets, recipe, 2 * pairs, sprt)
        if not tally.is_decided():
            nets, service = Nets.split(models)
            make_player = partial(GamePlayer, folder.manifest, assets, nets)
            worker = partial(MatchPlayer, make_player, assets["tiles"].data, folder.keeps_games)
            job, done = Job("match", worker, service), folder.shards()
            run_on_shards(
                job, tally.shards, placement, progress, finished=done, on_result=tally.record
            )
        tally.settle()
        return tally.result()


def _open_folder(
    out: FilePath, describe: Callable[[int], Manifest], seed: int | None, keep_games: bool
) -> MatchFolder:
    existing = MatchFolder.find(out)
    if seed is None:
        seed = existing.manifest.seed if existing else fresh_seed()
    manifest = describe(seed)
    folder = existing or MatchFolder.create(out, manifest, keep_games)
    check_same_manifest(folder.store.location, folder.manifest, manifest)
    if keep_games and not folder.keeps_games:
        raise RackmillError(f"{folder.store.location} did not keep its games; choose another --out")
    return folder


class _Tally:
    """Stores results as they come, and counts them in order."""

    def __init__(
        self, folder: MatchFolder, assets: Assets, recipe: Recipe, games: int, sprt: float | None
    ) -> None:
        self._folder, self._recipe, self._games = folder, recipe, games
        self._tiles = TileSet.parse(assets["tiles"][1])
        layout = folder.layout()
        request = Request(games, recipe.usual_shard_games(games - layout.extent))
        layout.ask_for(request)
        self._dataset = None
        if folder.keeps_games:
            self._dataset = open_dataset(folder.dataset_location, folder.manifest, assets)
            self._dataset.layout().ask_for(request)
        self.shards: Sequence[Shard] = list(layout.shards(games))
        self._uncounted, self._stored = deque(self.shards), set(folder.shards())
        self._counted: list[pa.Table] = []
        self._test = None if sprt is None else SequentialTest(sprt)
        self._stop: Stop | None = None

    def record(self, shard: Shard, rows: pa.Table) -> bool:
        if self._dataset:
            # Read back, since an earlier run may have kept other games under this name.
            self._dataset.write_games(shard, rows)
            rows = result_rows(self._tiles, self._dataset.read_games(shard).rows)
        self._folder.write_results(shard, rows)
        self._stored.add(shard)
        return self.is_decided() and bool(self._stop)

    def is_decided(self) -> bool:
        while self._uncounted and self._uncounted[0] in self._stored and not self._stop:
            shard = self._uncounted.popleft()
            rows = self._folder.read_results(shard).slice(0, self._games - shard.first)
            self._counted.append(rows)
            if self._test:
                self._stop = self._test.add(pair_scores(_spreads(rows)))
        return bool(self._stop) or not self._uncounted

    def settle(self) -> None:
        """After an early stop, the shards that were not counted are no longer asked for."""
        if self._stop:
            request = Request(sum(map(len, self._counted)), self.shards[0].games)
            self._folder.layout().ask_for(request)
            if self._dataset:
                self._dataset.layout().ask_for(request)

    def result(self) -> MatchResult:
        rows = pa.concat_tables(self._counted).slice(
            0, 2 * self._stop.pairs if self._stop else None
        )
        scores = pair_scores(_spreads(rows))

        def means(name: str) -> tuple[float, float]:
            ours, theirs = (float(rows[n].to_numpy().mean()) for n in (name, f"opponent_{name}"))
            return ours, theirs

        return MatchResult(
            players=(self._recipe.player, self._recipe.opponent),
            seed=self._folder.manifest.seed,
            pairs=len(scores),
            win_rate=float(scores.mean()),
            ci95=ci95(scores),
            swept=int((scores == 1).sum()),
            lost=int((scores == 0).sum()),
            spread=float(_spreads(rows).mean()),
            mean_scores=means("score"),
            bingos=means("bingos"),
            verdict=self._stop.verdict if self._stop else "undecided" if self._test else None,
        )


def _spreads(rows: pa.Table) -> NDArray[np.int32]:
    return np.asarray(rows["score"].to_numpy() - rows["opponent_score"].to_numpy())
