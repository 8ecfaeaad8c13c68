"""What a native net predicts for a batch of moves.

A handicap is a number of points added to the mover's score. HastyBot's moves do not depend on the
score, so one game shows who would have won at every handicap, and teaches far more than its result.
Tensors here have the moves on their last axis.
"""

import math
from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor

_HANDICAPS = 8
_HANDICAP_REACH = 2  # in standard deviations of the final spread
_LOGISTIC_VARIANCE = math.pi**2 / 3


@dataclass(frozen=True)
class Forecast:
    """The final spread's distribution, as a mixture of logistic components."""

    log_odds: Tensor  # [components, moves]: of a win
    slopes: Tensor  # [components, moves]: what a point adds to those
    weights: Tensor  # [components, moves]
    later_spread: Tensor  # the mean points still to be gained
    next_scores: Tensor  # [2, moves]: the opponent's, then the mover's

    def __getitem__(self, moves: Tensor) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[..., moves] for f in fields(self)})

    def chance(self) -> Tensor:
        """Returns each move's chance to win."""
        return (self.weights * self.log_odds.sigmoid()).sum(dim=0)

    def with_fixed_slopes(self) -> Self:
        """Returns the same forecast, with no gradient to its slopes."""
        slopes = self.slopes.detach()
        return replace(self, log_odds=self.log_odds / self.slopes * slopes, slopes=slopes)

    def chances(self, handicaps: Tensor) -> Tensor:
        """Returns the chance to win at each of [handicaps, moves]."""
        log_odds = self.log_odds[:, None] + self.slopes[:, None] * handicaps
        return (self.weights[:, None] * log_odds.sigmoid()).sum(dim=0)

    def deviation(self) -> Tensor:
        """Returns the final spread's standard deviation, in points."""
        gaps = self.log_odds / self.slopes - self._final_spread()
        variances = _LOGISTIC_VARIANCE / self.slopes.square() + gaps.square()
        return (self.weights * variances).sum(dim=0).sqrt().detach()

    def close_handicaps(self) -> Tensor:
        """Returns evenly spaced handicaps, over the range in which the result is in doubt."""
        steps = torch.linspace(-1, 1, _HANDICAPS, device=self.slopes.device)[:, None]
        return steps * _HANDICAP_REACH * self.deviation() - self._final_spread().detach()

    def _final_spread(self) -> Tensor:
        return (self.weights * self.log_odds / self.slopes).sum(dim=0)


class FirstVersionForecast(Forecast):
    """A net of version 1 has one component and no slope of its own, so it learns no handicaps."""

    def close_handicaps(self) -> Tensor:
        return torch.zeros_like(self.slopes)


def results(final_spreads: Tensor) -> Tensor:
    """Gives 1 for a win, 0 for a loss and a half for a draw."""
    return (final_spreads + 0.5).clamp(0, 1)


def cross_entropy(chances: Tensor, targets: Tensor) -> Tensor:
    chances = chances.clamp(1e-6, 1 - 1e-6)
    return -(targets * chances.log() + (1 - targets) * (-chances).log1p())
