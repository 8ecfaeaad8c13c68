"""Exports a checkpoint as a native net's file, and checks the core's outputs against torch's."""

import numpy as np
import torch

from engine.errors import RackmillError, explained
from engine.scrabble.native import core
from schemas.scrabble.native_nets import NativeNetFile
from trainer.checkpoints import Checkpoint
from trainer.scrabble.native.network import SummaryNet

_PARITY_ROWS, _PARITY_TOLERANCE = 256, 1e-3


def native_net_bytes(checkpoint: Checkpoint) -> tuple[bytes, float]:
    """Returns the file, and the largest difference between its outputs and torch's."""
    net = SummaryNet(**checkpoint.record.plan.shape).with_weights(checkpoint.net)
    net.requires_grad_(False)
    if net.version == 1 and checkpoint.record.plan.head_shares.get("spread") == 0:
        net.heads.weight[1], net.heads.bias[1] = 0, 0
    native = net.to_native()
    with explained("the net cannot be exported", "train it with a lower --learning-rate"):
        inputs = native.native.inputs()
    summaries = torch.rand(_PARITY_ROWS, inputs, generator=torch.Generator().manual_seed(0))
    forecast = net.forecast(summaries)
    expected = np.stack([forecast.chance(), forecast.later_spread], axis=1)
    errors = native.forecasts(summaries.numpy()) - expected
    difference = float(np.abs(errors / [1, core.LATER_SPREAD_UNIT]).max())
    if not difference <= _PARITY_TOLERANCE:
        raise RackmillError(f"the core's outputs differ from torch's by {difference:.2g}")
    return NativeNetFile(native, checkpoint.origin).encode(), difference
