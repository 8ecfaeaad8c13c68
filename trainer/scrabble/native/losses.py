"""The native net's targets and losses."""

import torch
from torch import Tensor
from torch.nn import functional

from engine.scrabble.native import core
from trainer.calibration import calibration
from trainer.objective import Evaluation, Objective
from trainer.scrabble.native.network import Outputs, SummaryNet
from trainer.scrabble.native.rows import GameSummaries

GRADIENT_SHARES = {"win": 1.0, "spread": 0.4, "next_scores": 0.15}
LAMBDA = 0.3
_LOOKAHEAD = 6  # LAMBDA to this power is too small to matter
_USUAL_TURNS = 20  # a game's losses are divided by this, so that they read as one turn's


def lambda_returns(estimates: Tensor, outcomes: Tensor, rows_to_next: Tensor) -> Tensor:
    """Blends what the net expects at each of the mover's later turns, and how the game ended.

    It has far less luck in it than the outcome alone. The opponent's turns are passed over,
    since their view lacks the mover's leave.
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
    gradient_shares = GRADIENT_SHARES

    def __init__(self, net: SummaryNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, batch: GameSummaries, side: None = None) -> Tensor:
        losses: Tensor = _losses_of(self.net, batch)
        return losses

    @torch.no_grad()
    def evaluate(self, batch: GameSummaries, side: None) -> Evaluation:
        batch = batch.to(next(self.parameters()).device)
        outputs = self.net(batch.summaries)
        targets = _targets(outputs, batch)
        guesses = Outputs(*(each.mean(dim=0).expand_as(each) for each in targets))
        guesses = guesses._replace(win_logit=guesses.win_logit.logit(eps=1e-6))
        losses, base_rates = (_summed_losses(x, targets) / len(batch) for x in (outputs, guesses))
        chances = outputs.win_logit.sigmoid().cpu()
        exhibits = (
            {"calibration": calibration(chances, _result(batch).cpu())}
            if chances.isfinite().all()
            else {}
        )
        return Evaluation(self.by_head(losses), self.by_head(base_rates), exhibits)


# Each batch has its own number of turns, so compiling would start again at every step.
@torch.compiler.disable  # type: ignore[untyped-decorator]
def _losses_of(net: SummaryNet, batch: GameSummaries) -> Tensor:
    outputs = net(batch.summaries)
    return _summed_losses(outputs, _targets(outputs, batch))


def _result(batch: GameSummaries) -> Tensor:
    return (batch.final_spread.sign() + 1) / 2


@torch.no_grad()
def _targets(outputs: Outputs, batch: GameSummaries) -> tuple[Tensor, Tensor, Tensor]:
    chance = lambda_returns(outputs.win_logit.sigmoid(), _result(batch), batch.rows_to_next)
    expected = batch.spread + outputs.later_spread
    final_spread = lambda_returns(expected, batch.final_spread, batch.rows_to_next)
    return chance, final_spread - batch.spread, batch.next_scores


def _summed_losses(outputs: Outputs, targets: tuple[Tensor, Tensor, Tensor]) -> Tensor:
    chance, later_spread, next_scores = targets
    squared_unit = core.LATER_SPREAD_UNIT**2
    losses = [
        functional.binary_cross_entropy_with_logits(outputs.win_logit, chance, reduction="sum"),
        functional.mse_loss(outputs.later_spread, later_spread, reduction="sum") / squared_unit,
        functional.mse_loss(outputs.next_scores, next_scores, reduction="sum") / squared_unit,
    ]
    return torch.stack(losses) / _USUAL_TURNS
