"""Works out a tournament's result from its folder, whether or not it has finished."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from rackmill.api.match_results import result_of, scores_by_pair, stored_results
from rackmill.printing import cpu_times
from rackmill.results import MatchResult
from schemas.tournaments import TournamentFolder, pairings_of
from workers.match_statistics import Score
from workers.ratings import ratings


@dataclass(frozen=True, kw_only=True)
class Standing:
    player: str
    elo: float | None  # relative to the first player; None until all matches share a played bag
    elo_range: tuple[float | None, float | None]  # its 95% interval; None where it has no bound
    win_rates: dict[str, float]  # by opponent
    ci95: dict[str, float | None]  # half the width of each one's interval
    cpu_seconds_a_move: float | None = field(compare=False)  # None if it was not measured


@dataclass(frozen=True, kw_only=True)
class TournamentResult:
    seed: int
    pairs: int  # the pairs that every match has played; the ratings use only these
    adjusted: bool  # whether the win rates are adjusted for luck
    standings: list[Standing]  # in the order that the players were named
    matches: dict[str, MatchResult]  # by folder


def result_of_tournament(folder: TournamentFolder) -> TournamentResult:
    players, pairings, begun = folder.players, pairings_of(folder.players), folder.matches()
    adjusted = bool(begun) and all(match.luck() for match in begun.values())
    scores, matches = np.full((len(pairings), folder.pairs), np.nan), {}
    rates, times = defaultdict[str, dict[str, Score]](dict), defaultdict[str, list[float]](list)
    for row, pairing in zip(scores, pairings, strict=True):
        results = stored_results(begun[pairing], 2 * folder.pairs) if pairing in begun else []
        row[:] = scores_by_pair(results, folder.pairs, adjusted)
        if np.isnan(row).all():
            continue
        score = Score.of(row[~np.isnan(row)])
        rates[pairing.player][pairing.opponent] = score
        rates[pairing.opponent][pairing.player] = score._replace(win_rate=1 - score.win_rate)
        matches[pairing.folder] = match = result_of(begun[pairing], results)
        for player, seconds in zip(pairing, match.cpu_seconds_a_move, strict=True):
            times[player] += [] if seconds is None else [seconds]

    shared = scores[:, ~np.isnan(scores).any(axis=0)]
    numbered = [(players.index(a), players.index(b)) for a, b in pairings]
    rated = ratings(numbered, shared, folder.seed) if shared.size else None
    standings = [
        Standing(
            player=player,
            elo=rated[number].elo if rated else None,
            elo_range=rated[number].elo_range if rated else (None, None),
            win_rates={name: score.win_rate for name, score in rates[player].items()},
            ci95={name: score.ci95 for name, score in rates[player].items()},
            cpu_seconds_a_move=fmean(times[player]) if times[player] else None,
        )
        for number, player in enumerate(players)
    ]
    return TournamentResult(
        seed=folder.seed,
        pairs=shared.shape[1],
        adjusted=adjusted,
        standings=standings,
        matches=matches,
    )


def ratings_table(result: TournamentResult) -> list[list[str]]:
    """Formats the ratings and CPU times as rows of text, the first of which has the headings."""

    def rating(elo: float | None) -> str:
        return "no limit" if elo is None else f"{round(elo):+}"

    rows = [["player", "Elo", "95% interval", "CPU a move"]]
    for number, each in enumerate(result.standings, start=1):
        rated = [rating(each.elo), " to ".join(map(rating, each.elo_range))]
        rated = ["", ""] if each.elo is None else ["0", ""] if number == 1 else rated
        rows.append([f"{number} {each.player}", *rated, cpu_times(each.cpu_seconds_a_move)])
    return rows


def cross_table(result: TournamentResult) -> list[list[str]]:
    """Formats each player's win rate against each other player as rows of text, with headings."""

    def cell(ours: Standing, opponent: str) -> str:
        if opponent not in ours.win_rates:
            return ""
        score = Score(result.pairs, ours.win_rates[opponent], ours.ci95[opponent])
        return str(score).removesuffix(" (95%)")

    numbered = list(enumerate(result.standings, start=1))
    title = "adjusted win rate against" if result.adjusted else "win rate against"
    return [[title, *(str(number) for number, _ in numbered)]] + [
        [f"{number} {ours.player}", *(cell(ours, theirs.player) for theirs in result.standings)]
        for number, ours in numbered
    ]
