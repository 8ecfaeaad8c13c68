"""Works out a match's result from its folder, whether or not it has finished."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.move_clock import seconds_a_move
from rackmill.registry import game_of
from rackmill.results import AdjustedResult, MatchResult
from schemas.layout import Shard
from schemas.matches import LuckFolder, MatchFolder, ShardResults
from workers.match_statistics import Floats, Score, elo_of, pair_scores


def stored_results(folder: MatchFolder, games: int | None = None) -> list[ShardResults]:
    """Returns the stored results among the first `games` games, by default the match's goal."""
    goal, luck = games or folder.layout().goal, folder.luck()
    with_luck = luck.shards() if luck else {}
    return [
        read_shard(folder, luck if shard in with_luck else None, shard).before(goal)
        for shard in folder.shards()
        if shard.first < goal
    ]


def read_shard(folder: MatchFolder, luck: LuckFolder | None, shard: Shard) -> ShardResults:
    results = folder.read_results(game_of(folder).results.results_format, shard)
    return results._replace(luck=luck.read(shard)) if luck else results


def rows_of(results: Sequence[ShardResults]) -> pa.Table:
    return pa.concat_tables(each.rows for each in results)


def shard_scores(results: ShardResults, adjusted: bool = False) -> Floats:
    """Returns the first player's pair scores. `adjusted` subtracts luck: NaN if unmeasured."""
    scores = pair_scores(_spreads(results.rows))
    if not adjusted:
        return scores
    luck = np.nan if results.luck is None else results.luck.reshape(-1, 2).mean(axis=1)
    return scores - luck


def scores_by_pair(results: Sequence[ShardResults], pairs: int, adjusted: bool) -> Floats:
    """Gives the first player's score in each pair, or NaN for one that is not played yet."""
    scores = np.full(pairs, np.nan)
    for each in results:
        first = each.shard.first // 2
        scores[first : first + len(each.rows) // 2] = shard_scores(each, adjusted)
    return scores


def stored_score(folder: MatchFolder, adjusted: bool = False) -> Score | None:
    """Gives the score of the pairs played so far, or of those whose luck has been measured."""
    if adjusted and not folder.luck():
        return None
    results = [each for each in stored_results(folder) if each.luck is not None or not adjusted]
    if not results:
        return None
    return Score.of(np.concatenate([shard_scores(each, adjusted) for each in results]))


def result_of(
    folder: MatchFolder, results: Sequence[ShardResults], verdict: str | None = None
) -> MatchResult:
    manifest, rows = folder.manifest, rows_of(results)
    ours, theirs = ([each.times[side] for each in results if each.times] for side in (0, 1))
    spreads, players = _spreads(rows), (manifest.settings["player"], manifest.settings["opponent"])
    scores = pair_scores(spreads)
    pairs, win_rate, margin = Score.of(scores)
    result = MatchResult(
        players=players,
        names=(manifest.named(players[0]), manifest.named(players[1])),
        seed=manifest.seed,
        pairs=pairs,
        win_rate=win_rate,
        ci95=margin,
        swept=int((scores == 1).sum()),
        lost=int((scores == 0).sum()),
        verdict=verdict,
        adjusted=_adjusted(folder, results, scores),
        wins=int((spreads > 0).sum()),
        draws=int((spreads == 0).sum()),
        losses=int((spreads < 0).sum()),
        elo=elo_of(win_rate),
        elo_range=(elo_of(win_rate - (margin or 1)), elo_of(win_rate + (margin or 1))),
        cpu_seconds_a_move=(seconds_a_move(ours), seconds_a_move(theirs)),
    )
    return game_of(folder).results.describe(result, rows)


def adjusted_figures(result: MatchResult) -> dict[str, str]:
    """Formats the figures of --deluck, if the match has them."""
    if not (found := result.adjusted):
        return {}
    luck = Score(result.pairs, found.luck, found.luck_ci95)
    return {
        "adjusted": str(Score(result.pairs, found.win_rate, found.ci95)),
        "luck": f"{luck}, judged by {found.judge}",
    }


def _adjusted(
    folder: MatchFolder, results: Sequence[ShardResults], raw: Floats
) -> AdjustedResult | None:
    if any(each.luck is None for each in results) or not (luck_folder := folder.luck()):
        return None
    scores = np.concatenate([shard_scores(each, adjusted=True) for each in results])
    adjusted, luck, manifest = Score.of(scores), Score.of(raw - scores), luck_folder.manifest
    return AdjustedResult(
        win_rate=adjusted.win_rate,
        ci95=adjusted.ci95,
        luck=luck.win_rate,
        luck_ci95=luck.ci95,
        judge=manifest.named(manifest.settings["judge"]),
    )


def _spreads(rows: pa.Table) -> NDArray[np.int32]:
    return np.asarray(rows["score"].to_numpy() - rows["opponent_score"].to_numpy())
