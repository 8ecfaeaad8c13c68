"""Statistics that compare two players from the results of game pairs."""

import math
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SAMPLES_FOR_AN_INTERVAL = 30  # with fewer, the normal approximation misleads
SPRT_ERROR_RATE = 0.05
_SPRT_MIN_PAIRS = 100  # before this, the variance is too poorly known
_MIN_VARIANCE = 1e-3  # a floor, since identical players split every pair and have no variance


class Score(NamedTuple):
    pairs: int
    win_rate: float
    ci95: float | None  # half the width of the 95% interval, not a standard error

    @classmethod
    def of(cls, scores: Floats) -> "Score":
        return cls.of_sums(sums_of(scores))

    @classmethod
    def of_sums(cls, sums: Floats) -> "Score":
        pairs, total, squares = map(float, sums)
        scatter = max(squares - total * total / pairs, 0)
        margin = 1.96 * math.sqrt(scatter / (pairs - 1) / pairs) if pairs > 1 else None
        return cls(int(pairs), total / pairs, margin)

    def __str__(self) -> str:
        has_interval = self.ci95 is not None and self.pairs >= SAMPLES_FOR_AN_INTERVAL
        interval = f" +/- {100 * (self.ci95 or 0):.2f} (95%)"
        return f"{self.win_rate:.2%}{interval if has_interval else ''}"


class Stop(NamedTuple):
    pairs: int
    verdict: Literal["better", "not better"]


def pair_scores(spreads: NDArray[np.integer]) -> Floats:
    """Scores each pair from the first player's spreads, as the mean of its games' 1, 0.5 or 0."""
    return np.asarray(((np.sign(spreads) + 1) / 2).reshape(-1, 2).mean(axis=1), np.float64)


def sums_of(scores: Floats) -> Floats:
    """Returns the count, the sum and the sum of squares, which can be added across batches."""
    return np.array([len(scores), scores.sum(), (scores**2).sum()])


def elo_of(score: float) -> float | None:
    """Returns the Elo difference that gives this expected score, or None for a score of 0 or 1."""
    return 400 * math.log10(score / (1 - score)) if 0 < score < 1 else None


class SequentialTest:
    """A sequential probability ratio test (SPRT) of a win rate of `better` against 0.5.

    It checks the bounds after every pair, so its verdict does not depend on batch sizes.
    """

    def __init__(self, better: float) -> None:
        self._better = better
        self._pairs, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, scores: Floats) -> Stop | None:
        pairs = self._pairs + np.arange(1, len(scores) + 1)
        sums, squares = self._sum + scores.cumsum(), self._squares + (scores**2).cumsum()
        self._pairs, self._sum, self._squares = pairs[-1], sums[-1], squares[-1]
        variances = np.maximum(squares / pairs - (sums / pairs) ** 2, _MIN_VARIANCE)
        log_ratios = (self._better - 0.5) * (sums - pairs * (self._better + 0.5) / 2) / variances
        bound = math.log((1 - SPRT_ERROR_RATE) / SPRT_ERROR_RATE)
        decided = np.flatnonzero((abs(log_ratios) >= bound) & (pairs >= _SPRT_MIN_PAIRS))
        if not len(decided):
            return None
        return Stop(
            int(pairs[decided[0]]), "better" if log_ratios[decided[0]] > 0 else "not better"
        )
