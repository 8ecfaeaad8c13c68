"""The transformer's losses, in training and on held-out games."""

import torch
from torch import Tensor
from torch.nn import functional

from engine.scrabble.words.tiles import TileSet
from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.calibration import calibration
from trainer.objective import Evaluation, Objective
from trainer.scrabble.batch import Batch, unpack_board
from trainer.scrabble.exhibits import sample_boards
from trainer.scrabble.network import Outputs, ValueNet
from trainer.scrabble.ranking import Groups, ranking_losses

# Each head's target gradient norm on the trunk, as a share of the WDL head's.
GRADIENT_SHARES = {
    "wdl": 1.0,
    "spread": 0.15,
    "opp_bingo": 0.15,
    "opp_score": 0.15,
    **dict.fromkeys(SQUARE_TARGETS, 0.10),
}
RANKING_HEAD, _RANKING_SHARE = "ranking", 0.25  # used only in a run that distils sim labels
BFLOAT16_DEVICES = {"cuda"}
_EVALUATION_ROWS = 256


def summed_losses(outputs: Outputs, batch: Batch) -> Tensor:
    """Returns each head's sum over the batch's real rows."""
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


class TransformerObjective(Objective):
    def __init__(self, net: ValueNet, tiles: TileSet, ranking_loss: str | None = None) -> None:
        super().__init__()
        self.net, self._tiles, self._ranking_loss = net, tiles, ranking_loss
        ranking = {RANKING_HEAD: _RANKING_SHARE} if ranking_loss else {}
        self.gradient_shares = GRADIENT_SHARES | ranking

    def forward(self, batch: Batch, groups: Groups | None = None) -> Tensor:
        if groups is None or self._ranking_loss is None:
            return summed_losses(self._outputs(batch.planes, batch.scalars), batch)
        outputs = self._outputs(
            torch.cat([batch.planes, groups.planes.flatten(0, 1)]),
            torch.cat([batch.scalars, groups.scalars.flatten(0, 1)]),
        )
        rows = batch.weight.shape[0]
        ranking = ranking_losses(self._ranking_loss, outputs.wdl[rows:], groups) @ groups.weight
        ordinary = summed_losses(Outputs(*(output[:rows] for output in outputs)), batch)
        return torch.cat([ordinary, ranking.unsqueeze(0)])

    def evaluate(self, batch: Batch, groups: Groups | None) -> Evaluation:
        outputs = self._outputs_on_cpu(batch.planes, batch.scalars)
        losses = self.by_head(summed_losses(outputs, batch) / len(batch))
        base_rates = self.by_head(base_rate_losses(batch))
        if groups and self._ranking_loss:
            rows = groups.planes.flatten(0, 1), groups.scalars.flatten(0, 1)
            logits = self._outputs_on_cpu(*rows).wdl
            # The base rate is the loss of a guess that values every move alike.
            for figures, guess in ((losses, logits), (base_rates, 0 * logits)):
                by_position = ranking_losses(self._ranking_loss, guess, groups)
                figures[RANKING_HEAD] = float(by_position.mean())
        if not outputs.wdl.isfinite().all():
            return Evaluation(losses, base_rates, {})
        _, draw, win = outputs.wdl.softmax(dim=1).T
        exhibits = {
            "calibration": calibration(win + draw / 2, batch.wdl / 2),
            "boards": sample_boards(self._tiles, outputs, batch),
        }
        return Evaluation(losses, base_rates, exhibits)

    @torch.no_grad()
    def _outputs_on_cpu(self, planes: Tensor, scalars: Tensor) -> Outputs:
        device = next(self.parameters()).device
        chunks = zip(planes.split(_EVALUATION_ROWS), scalars.split(_EVALUATION_ROWS), strict=True)
        parts = [self._outputs(*(rows.to(device) for rows in chunk)) for chunk in chunks]
        return Outputs(*(torch.cat(each).cpu() for each in zip(*parts, strict=True)))

    def _outputs(self, planes: Tensor, scalars: Tensor) -> Outputs:
        if planes.device.type not in BFLOAT16_DEVICES:
            return self.net(unpack_board(planes, scalars.shape[1], torch.float32), scalars)  # type: ignore[no-any-return]
        with torch.autocast(planes.device.type, torch.bfloat16):
            return self.net(unpack_board(planes, scalars.shape[1], torch.bfloat16), scalars)  # type: ignore[no-any-return]


def base_rate_losses(batch: Batch) -> Tensor:
    """Returns the mean losses of the best guess that ignores the position."""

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
