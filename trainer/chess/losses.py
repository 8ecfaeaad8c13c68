"""A chess net's losses, in training and on held-out games."""

from collections import Counter
from contextlib import AbstractContextManager

import torch
from torch import Tensor
from torch.nn import functional

from trainer.calibration import calibration
from trainer.chess.inputs import outputs_of
from trainer.chess.rows import ChessBatch
from trainer.objective import CPU_HAS_BFLOAT16, Evaluation, Objective
from trainer.record import TEACHER_HEAD

ByHead = dict[str, Tensor]

_EVALUATION_ROWS = 512
# The weight of the z-loss. A softmax ignores an offset common to all its logits, so without this
# the offset grows until bfloat16 cannot tell the moves apart.
_DRIFT_COST = 3e-4


class ChessObjective(Objective):
    def precision(self, device: torch.device) -> AbstractContextManager[object]:
        """Also uses bfloat16 on CPUs that support it, where training is nearly twice as fast."""
        if device.type == "cpu" and CPU_HAS_BFLOAT16:
            return torch.autocast("cpu", torch.bfloat16)
        return super().precision(device)

    def losses(self, batch: ChessBatch, side: None) -> ByHead:
        losses = _summed_losses(outputs := self._outputs(batch), batch)
        drift = outputs["move"].logsumexp(dim=1).square() @ batch.weight
        return losses | {"move": losses["move"] + _DRIFT_COST * drift}

    @torch.no_grad()
    def evaluate(self, batch: ChessBatch, side: None) -> Evaluation:
        device, sums, chances = next(self.parameters()).device, Counter[str](), []
        for start in range(0, len(batch), _EVALUATION_ROWS):
            rows = batch[start : start + _EVALUATION_ROWS].to(device)
            sums.update(_summed_losses(outputs := self._outputs(rows), rows))
            chances.append(outputs["result"].softmax(dim=1).cpu())
        weight, has_result = float(batch.weight.sum()), batch.result >= 0
        _, draw, win = torch.cat(chances)[has_result].nan_to_num().T
        return Evaluation(
            self.means(sums, weight),  # type: ignore[arg-type]
            self.means(_summed_losses(_blind_guess(batch), batch), weight),
            {"calibration": calibration(win + draw / 2, batch.result[has_result] / 2)},
        )

    def _outputs(self, batch: ChessBatch) -> ByHead:
        with self.precision(batch.context.device):
            return self.net(batch.squares, batch.context, batch.moves)  # type: ignore[no-any-return]


def _summed_losses(outputs: ByHead, batch: ChessBatch) -> ByHead:
    """Returns each head's weighted sum of losses. A row without that head's target adds 0."""
    log_chances, log_seconds = outputs["move"].log_softmax(dim=1), batch.seconds.log1p()
    time_errors = functional.smooth_l1_loss(
        outputs["time"], log_seconds.nan_to_num(), reduction="none"
    )
    by_row = {
        "move": functional.nll_loss(log_chances, batch.move, reduction="none"),
        "result": functional.cross_entropy(
            outputs["result"], batch.result, reduction="none", ignore_index=-1
        ),
        "time": time_errors * ~log_seconds.isnan(),
    }
    if batch.taught is not None:
        by_row[TEACHER_HEAD] = functional.kl_div(log_chances, batch.taught, reduction="none").sum(1)
    return {head: losses @ batch.weight for head, losses in by_row.items()}


def _blind_guess(batch: ChessBatch) -> ByHead:
    """Baseline outputs: a uniform policy, and the mean result and move time."""
    results = (batch.result + 1).bincount(minlength=4)[1:].clamp(min=1).log()
    seconds = batch.seconds.log1p().nanmean().nan_to_num()
    summary = torch.cat([results, seconds.unsqueeze(0)]).expand(len(batch), -1)
    legal = batch.moves[..., 0] > 0
    return outputs_of(torch.zeros(legal.shape), legal, summary)
