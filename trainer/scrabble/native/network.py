"""The native net in torch. `core/net/native_net.h` is the same net, without `next_scores`."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from engine.scrabble.native import core
from engine.scrabble.native_net import Layer, NativeNet
from trainer.objective import Net
from trainer.scrabble.native.forecasts import FirstVersionForecast, Forecast

# The standard deviation of the heads' initial weights. It is small, so that a new net plays close
# to static equity. It cannot be zero, since the heads are balanced by their gradients on the trunk.
_HEAD_SPREAD = 0.01
_USUAL_SCORE, _SCORE_SPREAD = 35, 30
_FIRST_MEANS = torch.linspace(-0.4, 0.4, core.NET_COMPONENTS)
TRAINING_OUTPUTS = 2  # the last outputs are the next scores, which the core's net lacks


class SummaryNet(Net):
    trains_in_bfloat16 = False
    has_ragged_batches = True

    def __init__(self, widths: Sequence[int], letters: int, version: int = 1) -> None:
        super().__init__()
        self.version, self._inputs = version, core.summary_size(letters, version)
        sizes = pairwise([self._inputs, *widths])
        self.trunk = nn.Sequential(*(part for n in sizes for part in (nn.Linear(*n), nn.ReLU())))
        played = 2 if version == 1 else 3 * core.NET_COMPONENTS
        self.heads = nn.Linear(widths[-1], played + TRAINING_OUTPUTS)
        nn.init.normal_(self.heads.weight, std=_HEAD_SPREAD)
        nn.init.zeros_(self.heads.bias)
        if version > 1:  # components that began alike would stay alike
            self.heads.bias.data[: core.NET_COMPONENTS].copy_(_FIRST_MEANS)

    def forward(self, summaries: Tensor) -> dict[str, Tensor]:
        """Gives the log-odds of a win, the points of spread to come, and both next scores."""
        forecast = self.forecast(summaries)
        return {
            "win": forecast.chance().logit(eps=1e-7),
            "spread": forecast.later_spread,
            "next_scores": forecast.next_scores.T,
        }

    def forecast(self, summaries: Tensor) -> Forecast:
        outputs = self.heads(self.trunk(summaries[:, : self._inputs])).T.contiguous()
        played, scores = outputs[:-TRAINING_OUTPUTS], outputs[-TRAINING_OUTPUTS:]
        lead = summaries[:, core.LEAD_INPUT]
        per_point = summaries[:, core.PER_POINT_INPUT] / core.INPUT_SCALE
        scores = _USUAL_SCORE + _SCORE_SPREAD * scores
        if self.version == 1:
            log_odds, later = lead + played[:1], played[1] * core.LATER_SPREAD_UNIT
            whole = torch.ones_like(log_odds)
            return FirstVersionForecast(log_odds, whole * per_point, whole, later, scores)
        means = played[: core.NET_COMPONENTS] * core.LATER_SPREAD_UNIT
        sharpness, weights = played[core.NET_COMPONENTS :].clamp(-8, 8).exp().chunk(2)
        weights = weights / weights.sum(dim=0)
        usual = summaries[:, core.LEAVE_INPUT] * core.INPUT_SCALE - core.WORTH_OF_TURN
        return Forecast(
            log_odds=(lead + means * per_point) * sharpness,
            slopes=per_point * sharpness,
            weights=weights,
            later_spread=usual + (weights * means).sum(dim=0),
            next_scores=scores,
        )

    def to_native(self) -> NativeNet:
        """Converts the net for the core, without the outputs that only training uses."""
        linear: list[tuple[Tensor, Tensor]] = [
            (x.weight, x.bias) for x in self.trunk.children() if isinstance(x, nn.Linear)
        ]
        linear.append((self.heads.weight[:-TRAINING_OUTPUTS], self.heads.bias[:-TRAINING_OUTPUTS]))
        arrays = ((w.T.numpy(force=True).copy(), b.numpy(force=True)) for w, b in linear)
        return NativeNet([Layer(*pair) for pair in arrays])

    def block_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.trunk.parameters() if parameter.ndim == 2]

    def head_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.heads.parameters() if parameter.ndim == 2]
