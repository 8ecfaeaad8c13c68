"""Losses that teach a net to rank candidates as a sim did. Win rates are in percentage points."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from trainer.scrabble.batch import unpack_board
from trainer.stream.rows import Tensors

TEMPERATURE = 1.5
TOP_K = 4
_LEFT_OUT = -1e4


@dataclass(frozen=True, kw_only=True)
class Candidates(Tensors):
    """Tensors indexed by position and then candidate. The sim's best candidate comes first."""

    planes: Tensor
    scalars: Tensor
    win: Tensor
    win_se: Tensor
    real: Tensor  # false for the padding of a position with few moves
    weight: Tensor  # one per position

    def board(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Unpacks the planes to [positions, candidates, planes, 15, 15], each 0 or 1."""
        rows = unpack_board(self.planes.flatten(0, 1), self.scalars.shape[2], dtype)
        return torch.unflatten(rows, 0, self.planes.shape[:2])


def ranking_losses(kind: str, wdl_logits: Tensor, groups: Candidates) -> Tensor:
    """Returns each position's loss. The larger the sim's standard errors, the softer the target."""
    chances = wdl_logits.softmax(dim=1)
    student = (100 * (chances[:, 2] + chances[:, 1] / 2) / TEMPERATURE).view_as(groups.win)
    gaps = groups.win.unsqueeze(2) - groups.win.unsqueeze(1)
    squared_errors = groups.win_se.square()
    scales = (TEMPERATURE**2 + squared_errors.unsqueeze(2) + squared_errors.unsqueeze(1)).sqrt()
    if kind == "pairwise":
        pairs = (groups.real.unsqueeze(2) & groups.real.unsqueeze(1)).triu(1)
        weights = pairs * (TEMPERATURE / scales).square()
        losses = functional.binary_cross_entropy_with_logits(
            student.unsqueeze(2) - student.unsqueeze(1), (gaps / scales).sigmoid(), reduction="none"
        )
        return (losses * weights).sum(dim=(1, 2)) / weights.sum(dim=(1, 2)).clamp(min=1e-6)
    listed = groups.real
    if kind == "top-k":
        listed = listed & (torch.arange(listed.shape[1], device=listed.device) < TOP_K)
    teacher = (gaps / scales)[:, :, 0].masked_fill(~listed, _LEFT_OUT).softmax(dim=1)
    return -(teacher * student.masked_fill(~listed, _LEFT_OUT).log_softmax(dim=1)).sum(dim=1)
