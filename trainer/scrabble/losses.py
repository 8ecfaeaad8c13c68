"""The losses of a net that reads the board, in training and on held-out games."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from engine.scrabble.words.tiles import TileSet
from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.calibration import calibration
from trainer.objective import BFLOAT16_DEVICES, Evaluation, Net, Objective, divergence
from trainer.record import RANKING_HEAD, TEACHER_HEAD
from trainer.scrabble.batch import Batch, unpack_board
from trainer.scrabble.exhibits import sample_boards
from trainer.scrabble.network import Outputs
from trainer.scrabble.ranking import Candidates, ranking_losses

_EVALUATION_ROWS = 256


def row_losses(outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
    """Returns each row's loss for each standard head in `outputs`."""
    with_logits = partial(functional.binary_cross_entropy_with_logits, reduction="none")
    smooth_l1 = partial(functional.smooth_l1_loss, reduction="none")
    losses = {"wdl": functional.cross_entropy(outputs["wdl"], batch.wdl, reduction="none")}
    if "spread" in outputs:
        losses["spread"] = smooth_l1(outputs["spread"].tanh(), batch.spread)
    if "opp_bingo" in outputs:
        losses["opp_bingo"] = with_logits(outputs["opp_bingo"], batch.opp_bingo)
    if "opp_score" in outputs:
        losses["opp_score"] = smooth_l1(outputs["opp_score"], batch.opp_score)
    for name, squares in zip(SQUARE_TARGETS, batch.placements().unbind(1), strict=True):
        if name in outputs:
            losses[name] = with_logits(outputs[name], squares).mean(dim=1)
    if batch.taught is not None:
        loss, draw, win = outputs["wdl"].unbind(1)
        half_draw = draw - math.log(2)
        win_logits = win.logaddexp(half_draw) - loss.logaddexp(half_draw)
        losses[TEACHER_HEAD] = divergence(win_logits, batch.taught)
    return losses


class BoardObjective(Objective):
    def __init__(
        self, net: Net, shares: Mapping[str, float], tiles: TileSet, ranking_loss: str | None = None
    ) -> None:
        super().__init__(net, shares)
        self._tiles, self._ranking_loss = tiles, ranking_loss

    def losses(self, batch: Batch, groups: Candidates | None) -> dict[str, Tensor]:
        if groups is None or self._ranking_loss is None:
            return self._summed(self._outputs(batch.planes, batch.scalars), batch)
        outputs = self._outputs(
            torch.cat([batch.planes, groups.planes.flatten(0, 1)]),
            torch.cat([batch.scalars, groups.scalars.flatten(0, 1)]),
        )
        rows = batch.weight.shape[0]
        ranking = ranking_losses(self._ranking_loss, outputs["wdl"][rows:], groups) @ groups.weight
        ordinary = self._summed({name: output[:rows] for name, output in outputs.items()}, batch)
        return ordinary | {RANKING_HEAD: ranking}

    @torch.no_grad()
    def evaluate(self, batch: Batch, groups: Candidates | None) -> Evaluation:
        device, sums, parts = next(self.parameters()).device, Counter[str](), []
        for start in range(0, len(batch), _EVALUATION_ROWS):
            rows = batch[start : start + _EVALUATION_ROWS].to(device)
            parts.append(outputs := self._outputs(rows.planes, rows.scalars))
            sums.update(self._summed(outputs, rows))
        weight = float(batch.weight.sum())
        losses = self.means(sums, weight)  # type: ignore[arg-type]
        base_rates = self.means(_weighted(row_losses(_blind_guess(batch), batch), batch), weight)
        if groups and self._ranking_loss and RANKING_HEAD in self.gradient_shares:
            inputs = (
                x.flatten(0, 1).split(_EVALUATION_ROWS) for x in (groups.planes, groups.scalars)
            )
            chunks = (
                self._outputs(p.to(device), s.to(device)) for p, s in zip(*inputs, strict=True)
            )
            logits = torch.cat([chunk["wdl"] for chunk in chunks]).cpu()
            # The baseline gives every move the same value.
            for figures, guess in ((losses, logits), (base_rates, 0 * logits)):
                by_position = ranking_losses(self._ranking_loss, guess, groups)
                figures[RANKING_HEAD] = float(by_position.mean())
        wdl = torch.cat([part["wdl"] for part in parts]).cpu()
        if not wdl.isfinite().all():
            return Evaluation(losses, base_rates, {})
        _, draw, win = wdl.softmax(dim=1).T
        trained = {name: x.cpu() for name, x in parts[0].items() if name in self.gradient_shares}
        exhibits = {
            "calibration": calibration(win + draw / 2, batch.wdl / 2),
            "boards": sample_boards(self._tiles, trained, batch),
        }
        return Evaluation(losses, base_rates, exhibits)

    def row_losses(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        return row_losses(outputs, batch)

    def _summed(self, outputs: Outputs, batch: Batch) -> dict[str, Tensor]:
        return _weighted(self.row_losses(outputs, batch), batch)

    def _outputs(self, planes: Tensor, scalars: Tensor) -> Outputs:
        dtype = torch.bfloat16 if planes.device.type in BFLOAT16_DEVICES else torch.float32
        with self.precision(planes.device):
            return self.net(unpack_board(planes, scalars.shape[1], dtype), scalars)  # type: ignore[no-any-return]


def _weighted(by_row: Mapping[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    return {head: (losses * batch.weight).sum() for head, losses in by_row.items()}


def _blind_guess(batch: Batch) -> Outputs:
    """Baseline outputs: the batch's mean targets, which ignore the position."""
    guesses = {
        "wdl": (batch.wdl.bincount(minlength=3) / len(batch)).clamp(min=1e-9).log(),
        "spread": batch.spread.mean().atanh(),
        "opp_bingo": batch.opp_bingo.mean().logit(eps=1e-6),
        "opp_score": batch.opp_score.mean(),
        **dict(zip(SQUARE_TARGETS, batch.placements().mean(dim=0).logit(eps=1e-6), strict=True)),
    }
    return {head: guess.expand(len(batch), *guess.shape) for head, guess in guesses.items()}
