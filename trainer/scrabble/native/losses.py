"""The native net's targets and losses."""

from collections.abc import Callable

import torch
from torch import Tensor

from engine.scrabble.native import core
from trainer.calibration import calibration
from trainer.objective import Evaluation, Objective, divergence
from trainer.record import RANKING_HEAD, RANKING_SHARE, TEACHER_HEAD
from trainer.scrabble.native.forecasts import Forecast, cross_entropy, results
from trainer.scrabble.native.network import SummaryNet
from trainer.scrabble.native.rows import GameSummaries
from trainer.scrabble.native.siblings import Siblings, sibling_losses

ByHead = dict[str, Tensor]

LAMBDA = 0.3
_LOOKAHEAD = 4  # LAMBDA to this power is too small to matter
_USUAL_TURNS = 20  # divides a game's summed losses, to give about the loss per turn


def lambda_returns(
    estimates_at: Callable[[Tensor], Tensor], outcomes: Tensor, rows_to_next: Tensor
) -> Tensor:
    """Returns TD(lambda) targets, from the outcome and the estimates at the mover's later turns.

    They have far less variance than the outcome alone. The opponent's turns are skipped, since
    their inputs lack the mover's leave. `estimates_at` is given a later row for each row.
    """
    rows = torch.arange(len(rows_to_next)).to(rows_to_next)
    returns, weight_left = torch.zeros_like(outcomes), 1.0
    for turns_ahead in range(1, _LOOKAHEAD + 1):
        has_ended = rows_to_next[rows] == 0
        rows = rows + rows_to_next[rows]
        weight = weight_left if turns_ahead == _LOOKAHEAD else weight_left * (1 - LAMBDA)
        returns += weight * outcomes.where(has_ended, estimates_at(rows))
        weight_left -= weight
    return returns


class NativeObjective(Objective):
    net: SummaryNet

    def losses(self, batch: GameSummaries, side: Siblings | None) -> ByHead:
        forecast = self.net.forecast(batch.summaries)
        handicaps = forecast.close_handicaps()
        outputs, targets = _outputs(forecast, handicaps), _targets(forecast, handicaps, batch)
        return _summed_losses(outputs, targets, batch) | self._ranking(side)

    def balanced_weights(self, batch: GameSummaries, side: Siblings | None = None) -> Tensor:
        """Gives the ranking loss a fixed weight, so that more labels count for more."""
        weights = super().balanced_weights(batch)
        if share := self.gradient_shares.get(RANKING_HEAD):
            return torch.cat([weights, weights.new_tensor([share / RANKING_SHARE])])
        return weights

    @torch.no_grad()
    def evaluate(self, batch: GameSummaries, side: Siblings | None) -> Evaluation:
        """Measures `win` with no handicap, which is the chance that play uses."""
        device = next(self.parameters()).device
        batch = batch.to(device)
        forecast, level = self.net.forecast(batch.summaries), torch.zeros_like(batch.spread)[None]
        outputs, targets = _outputs(forecast, level), _targets(forecast, level, batch)
        guesses = {head: x.mean(dim=-1, keepdim=True).expand_as(x) for head, x in targets.items()}
        guesses["chance"] = guesses["win"][0]
        losses, base_rates = (
            self.means(_summed_losses(x, targets, batch), len(batch)) for x in (outputs, guesses)
        )
        if side:
            losses |= self.means(self._ranking(side.to(device)), len(side))
        chances, exhibits = outputs["chance"].cpu(), {}
        if chances.isfinite().all():
            exhibits["calibration"] = calibration(chances, results(batch.final_spread).cpu())
        return Evaluation(losses, base_rates, exhibits)

    def _ranking(self, side: Siblings | None) -> ByHead:
        if side is None:
            return {}
        losses = sibling_losses(self.net.forecast(side.summaries), side)
        return {RANKING_HEAD: losses.sum() / _USUAL_TURNS}


def _outputs(forecast: Forecast, handicaps: Tensor) -> ByHead:
    return {
        # A teacher gives one chance, which cannot tell a smaller lead from a wider distribution.
        "chance": forecast.with_fixed_slopes().chance(),
        "win": forecast.chances(handicaps),
        "spread": forecast.later_spread,
        "next_scores": forecast.next_scores,
    }


@torch.no_grad()
def _targets(forecast: Forecast, handicaps: Tensor, batch: GameSummaries) -> ByHead:
    outcomes, expected = batch.final_spread, batch.spread + forecast.later_spread
    chances = lambda_returns(
        lambda rows: forecast[rows].chances(handicaps),
        results(outcomes + handicaps),
        batch.rows_to_next,
    )
    spreads = lambda_returns(lambda rows: expected[rows], outcomes, batch.rows_to_next)
    return {"win": chances, "spread": spreads - batch.spread, "next_scores": batch.next_scores.T}


def _summed_losses(outputs: ByHead, targets: ByHead, batch: GameSummaries) -> ByHead:
    def squared_errors(head: str) -> Tensor:
        return ((outputs[head] - targets[head]) / core.LATER_SPREAD_UNIT).square()

    by_turn = {
        "win": cross_entropy(outputs["win"], targets["win"]).mean(dim=0),
        "spread": squared_errors("spread"),
        "next_scores": squared_errors("next_scores").sum(dim=0),
    }
    if batch.taught is not None:
        by_turn[TEACHER_HEAD] = divergence(outputs["chance"].logit(eps=1e-6), batch.taught)
    weights = 1 if batch.turn_weights is None else batch.turn_weights
    return {head: (losses * weights).sum() / _USUAL_TURNS for head, losses in by_turn.items()}
