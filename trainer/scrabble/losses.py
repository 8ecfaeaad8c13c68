"""Each head's loss, and the weights that balance the heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.scrabble.batch import Batch, unpack_board
from trainer.scrabble.network import Outputs, ValueNet
from trainer.scrabble.ranking import Groups, ranking_losses

# How hard each head should pull on the trunk, as a share of the WDL head's pull.
GRADIENT_SHARES = {
    "wdl": 1.0,
    "spread": 0.15,
    "opp_bingo": 0.15,
    "opp_score": 0.15,
    **dict.fromkeys(SQUARE_TARGETS, 0.10),
}
HEADS = tuple(GRADIENT_SHARES)
RANKING_HEAD, _RANKING_SHARE = "ranking", 0.25  # in a run that distils sim labels
MAX_HEAD_WEIGHT = 10.0


def summed_losses(outputs: Outputs, batch: Batch) -> Tensor:
    """For each of HEADS, the sum over the batch's real rows."""
    with_logits = functional.binary_cross_entropy_with_logits
    scalar_losses = [
        functional.cross_entropy(outputs.wdl, batch.wdl, reduction="none"),
        functional.smooth_l1_loss(outputs.spread.tanh(), batch.spread, reduction="none"),
        with_logits(outputs.opp_bingo, batch.opp_bingo, reduction="none"),
        functional.smooth_l1_loss(outputs.opp_score, batch.opp_score, reduction="none"),
    ]
    placements = with_logits(outputs.placements, batch.placements(), reduction="none").mean(dim=2)
    by_row = torch.cat([torch.stack(scalar_losses, dim=1), placements], dim=1)
    return (by_row * batch.weight.unsqueeze(1)).sum(dim=0)


class Objective(nn.Module):
    """From a packed batch to its losses, in one module so that all of it is compiled together."""

    def __init__(self, net: ValueNet, ranking_loss: str | None = None) -> None:
        super().__init__()
        self.net, self._ranking_loss = net, ranking_loss

    def forward(self, batch: Batch, groups: Groups | None = None) -> Tensor:
        if groups is None or self._ranking_loss is None:
            return summed_losses(self.outputs(batch.planes, batch.scalars), batch)
        outputs = self.outputs(
            torch.cat([batch.planes, groups.planes.flatten(0, 1)]),
            torch.cat([batch.scalars, groups.scalars.flatten(0, 1)]),
        )
        rows = batch.weight.shape[0]
        ranking = ranking_losses(self._ranking_loss, outputs.wdl[rows:], groups) @ groups.weight
        ordinary = summed_losses(Outputs(*(output[:rows] for output in outputs)), batch)
        return torch.cat([ordinary, ranking.unsqueeze(0)])

    def outputs(self, planes: Tensor, scalars: Tensor) -> Outputs:
        dtype = torch.bfloat16 if planes.is_cuda else torch.float32
        with torch.autocast("cuda", torch.bfloat16, enabled=planes.is_cuda):
            return self.net(unpack_board(planes, scalars.shape[1], dtype), scalars)  # type: ignore[no-any-return]


def balanced_weights(objective: Objective, batch: Batch, groups: Groups | None = None) -> Tensor:
    """Weights under which each head's gradient on the trunk has its share of the WDL head's."""
    trunk = list(objective.net.trunk.parameters())
    norms = torch.stack(
        [
            nn.utils.get_total_norm(torch.autograd.grad(loss, trunk, retain_graph=True))
            for loss in objective(batch, groups)
        ]
    )
    shares = torch.tensor([*GRADIENT_SHARES.values(), _RANKING_SHARE], device=norms.device)[
        : len(norms)
    ]
    return (shares * norms[0] / norms.clamp(min=1e-30)).clamp(max=MAX_HEAD_WEIGHT)


def base_rate_losses(batch: Batch) -> Tensor:
    """The mean losses of the best guess that ignores the position."""

    def for_every_row(guess: Tensor) -> Tensor:
        return guess.expand(len(batch), *guess.shape)

    guesses = (
        (batch.wdl.bincount(minlength=3) / len(batch)).clamp(min=1e-9).log(),
        batch.spread.mean().atanh(),
        batch.opp_bingo.mean().logit(eps=1e-6),
        batch.opp_score.mean(),
        batch.placements().mean(dim=0).logit(eps=1e-6),
    )
    return summed_losses(Outputs(*map(for_every_row, guesses)), batch) / len(batch)
