"""Fits Bradley-Terry ratings, on the Elo scale, to matches that were played on the same bags."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workers.match_statistics import Floats

_ELO_A_LOGIT = 400 / math.log(10)
_RESAMPLES = 2000
_MOST_BLOCKS = 1000  # more bags than this are resampled in blocks, to bound the time
_PRIOR_PAIRS = 0.5  # added to each side of each match, so that a clean sweep has a finite rating
_MOST_STEPS, _TOLERANCE = 100, 1e-7


class Rating(NamedTuple):
    elo: float
    elo_range: tuple[float | None, float | None]  # its 95% interval; None where it has no bound


def ratings(pairings: Sequence[tuple[int, int]], scores: Floats, seed: int) -> list[Rating]:
    """Rates players 0 to n - 1, with player 0 at zero.

    `scores` has a row for each pairing, with its first player's score on each bag. The intervals
    come from a Bayesian bootstrap that gives a bag one weight in all the matches, since a bag
    that favours a player does so against every opponent.
    """
    first, second = np.array(pairings).T
    players, bags = int(max(first.max(), second.max())) + 1, scores.shape[1]
    signs = np.eye(players)[first] - np.eye(players)[second]
    starts = np.linspace(0, bags, min(bags, _MOST_BLOCKS), endpoint=False).astype(int)
    blocks = np.add.reduceat(np.stack([scores, 1 - scores]), starts, axis=2)  # [side, match, block]

    rng = np.random.default_rng(seed)
    weights = rng.exponential(size=(len(starts), _RESAMPLES))
    priors = rng.gamma(_PRIOR_PAIRS, size=(2, len(pairings), _RESAMPLES))
    points = blocks.sum(axis=2, keepdims=True)
    (fitted,) = _fit(signs, points.clip(0) + _PRIOR_PAIRS)
    lows, highs = np.quantile(_fit(signs, (blocks @ weights).clip(0) + priors), [0.025, 0.975], 0)

    scored_on = np.eye(players, dtype=bool)
    scored_on[first, second], scored_on[second, first] = points[..., 0] > 0
    chained: NDArray[np.bool_] = np.linalg.matrix_power(scored_on, players)
    # A player's rating has an upper bound only if player 0 scored against it, directly or through a
    # chain of other players. The lower bound needs the reverse.
    return [
        Rating(elo, (low if chained[n, 0] else None, high if chained[0, n] else None))
        for n, (elo, low, high) in enumerate(np.stack([fitted, lows, highs], axis=1).tolist())
    ]


def _fit(signs: Floats, points: Floats) -> Floats:
    """Fits ratings to each sample of points [side, match, sample], by Newton's method."""
    won, played, signs = points[0].T, points.sum(axis=0).T, signs[:, 1:]
    logits = np.zeros((len(won), signs.shape[1]))
    for _ in range(_MOST_STEPS):
        expected = 1 / (1 + np.exp(-logits @ signs.T))
        slope = (won - played * expected) @ signs
        variances = played * expected * (1 - expected) + _TOLERANCE  # or a sweep may be singular
        curvature = np.einsum("sm,mi,mj->sij", variances, signs, signs, optimize=True)
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        logits += step / np.abs(step).max(axis=1, keepdims=True).clip(1)  # a long step overshoots
        if np.abs(step).max() < _TOLERANCE:
            break
    return np.pad(_ELO_A_LOGIT * logits, ((0, 0), (1, 0)))
