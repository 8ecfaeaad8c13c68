"""The native net's targets and losses."""

import torch
from torch import Tensor
from torch.nn import functional

from engine.scrabble.native import core
from trainer.calibration import calibration
from trainer.objective import Evaluation, Objective, divergence
from trainer.record import TEACHER_HEAD
from trainer.scrabble.native.rows import GameSummaries

ByHead = dict[str, Tensor]

LAMBDA = 0.3
_LOOKAHEAD = 6  # LAMBDA to this power is too small to matter
_USUAL_TURNS = 20  # divides a game's summed losses, to give about the loss per turn


def lambda_returns(estimates: Tensor, outcomes: Tensor, rows_to_next: Tensor) -> Tensor:
    """Returns TD(lambda) targets, from the outcome and the estimates at the mover's later turns.

    They have far less variance than the outcome alone. The opponent's turns are skipped, since
    their inputs lack the mover's leave.
    """
    is_last, following = (
        rows_to_next == 0,
        rows_to_next + torch.arange(len(outcomes)).to(rows_to_next),
    )
    returns = estimates
    for _ in range(_LOOKAHEAD):
        returns = outcomes.where(is_last, estimates.lerp(returns, LAMBDA)[following])
    return returns


class NativeObjective(Objective):
    def losses(self, batch: GameSummaries, side: None) -> ByHead:
        outputs = self.net(batch.summaries)
        return _summed_losses(outputs, _targets(outputs, batch), batch)

    @torch.no_grad()
    def evaluate(self, batch: GameSummaries, side: None) -> Evaluation:
        batch = batch.to(next(self.parameters()).device)
        outputs = self.net(batch.summaries)
        targets = _targets(outputs, batch)
        guesses = {head: each.mean(dim=0).expand_as(each) for head, each in targets.items()}
        guesses["win"] = guesses["win"].logit(eps=1e-6)
        losses, base_rates = (
            self.means(_summed_losses(x, targets, batch), len(batch)) for x in (outputs, guesses)
        )
        chances = outputs["win"].sigmoid().cpu()
        exhibits = (
            {"calibration": calibration(chances, _result(batch).cpu())}
            if chances.isfinite().all()
            else {}
        )
        return Evaluation(losses, base_rates, exhibits)


def _result(batch: GameSummaries) -> Tensor:
    return (batch.final_spread.sign() + 1) / 2


@torch.no_grad()
def _targets(outputs: ByHead, batch: GameSummaries) -> ByHead:
    chance = lambda_returns(outputs["win"].sigmoid(), _result(batch), batch.rows_to_next)
    expected = batch.spread + outputs["spread"]
    final_spread = lambda_returns(expected, batch.final_spread, batch.rows_to_next)
    return {"win": chance, "spread": final_spread - batch.spread, "next_scores": batch.next_scores}


def _summed_losses(outputs: ByHead, targets: ByHead, batch: GameSummaries) -> ByHead:
    def squared_errors(head: str) -> Tensor:
        return ((outputs[head] - targets[head]) / core.LATER_SPREAD_UNIT).square()

    by_turn = {
        "win": functional.binary_cross_entropy_with_logits(
            outputs["win"], targets["win"], reduction="none"
        ),
        "spread": squared_errors("spread"),
        "next_scores": squared_errors("next_scores").sum(dim=1),
    }
    if batch.taught is not None:
        by_turn[TEACHER_HEAD] = divergence(outputs["win"], batch.taught)
    weights = 1 if batch.turn_weights is None else batch.turn_weights
    return {head: (losses * weights).sum() / _USUAL_TURNS for head, losses in by_turn.items()}
