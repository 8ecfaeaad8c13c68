"""A net with its optimizers and head weights, and its training step."""

import contextlib
import warnings
from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from schemas.dataset import Dataset
from trainer.checkpoints import Checkpoint, NamedArrays
from trainer.optimizers import Optimizers
from trainer.seeding import seeded
from trainer.stream.rows import Tensors
from trainer.task import Task
from trainer.team import Team

_MAX_GRADIENT_NORM = 1.0
_BALANCE_ROWS, _BALANCE_SIDE_ROWS = 256, 16


def to_tensors(arrays: NamedArrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def to_arrays(tensors: Mapping[str, Tensor]) -> NamedArrays:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}


class Learner:
    def __init__(self, task: Task, team: Team) -> None:
        plan, tuning = task.record.plan, task.tuning
        self._batch_size, self._accumulate, self._team = plan.batch_size, tuning.accumulate, team
        with seeded(plan.seed):
            self.objective = task.problem.objective(plan, Dataset(task.datasets[0])).to(team.device)
        self.net = self.objective.net
        self.optimizers = Optimizers(self.net, plan.optimizer)
        self.head_weights = torch.ones(len(self.objective.gradient_shares), device=team.device)

        module: nn.Module = self.objective
        self._without_sync: Callable[[], contextlib.AbstractContextManager[object]]
        self._without_sync = contextlib.nullcontext
        if team.size > 1:
            # Torch 2.13 deprecates `broadcast_buffers`, but 2.11 lacks its replacement.
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                module = DistributedDataParallel(
                    module, broadcast_buffers=False, gradient_as_bucket_view=True
                )
            self._without_sync = module.no_sync
        # Nets with ragged batches are too small to gain from compiling. If the user asks for it
        # anyway, torch detects which axes are dynamic.
        is_ragged = self.net.has_ragged_batches
        usually = team.device.type == "cuda" and not is_ragged
        compiles = usually if tuning.compile is None else tuning.compile
        dynamic = None if is_ragged else False
        self._losses = torch.compile(module, dynamic=dynamic) if compiles else module

    def restore(self, checkpoint: Checkpoint) -> None:
        self.net.with_weights(checkpoint.net)
        self.optimizers.restore(to_tensors(checkpoint.optimizer))
        self.head_weights.copy_(
            torch.tensor([checkpoint.head_weights[h] for h in self.objective.gradient_shares])
        )

    def step(self, batch: Tensors, rate: float, side: Tensors | None = None) -> Tensor:
        """Takes one optimizer step.

        Returns this rank's share of each head's mean loss, followed by its share of the gradient
        norm. Summing over the ranks gives the totals.
        """
        size = -(-len(batch) // self._accumulate)
        total = torch.zeros_like(self.head_weights)
        for start in range(0, len(batch), size):
            is_last = start + size >= len(batch)
            some = None
            if side is not None:
                first, end = (row * len(side) // len(batch) for row in (start, start + size))
                some = side[first:end]
            with contextlib.nullcontext() if is_last else self._without_sync():
                losses = self._losses(batch[start : start + size], some) / self._batch_size
                # DDP averages gradients over ranks. Scaling by their number makes that a sum.
                (losses @ self.head_weights * self._team.size).backward()
            total += losses.detach()
        norm = nn.utils.clip_grad_norm_(self.net.parameters(), _MAX_GRADIENT_NORM)
        self.optimizers.step(rate)
        return torch.cat([total, norm.unsqueeze(0) / self._team.size])

    def balance_heads(self, held_out: Tensors | None, side: Tensors | None = None) -> None:
        """Rebalances the head weights on rank 0's rows. Every rank must call this.

        It leaves the net in evaluation mode.
        """
        self.net.eval()  # so that held-out rows do not update batch norm statistics
        if held_out:
            rows, some = held_out[:_BALANCE_ROWS].to(self._team.device), None
            if side:
                some = side[:_BALANCE_SIDE_ROWS].to(self._team.device)
                some = some.with_fields(weight=some.weight * len(rows) / len(some))
            for layer in self.net.modules():
                if isinstance(layer, nn.RNNBase):
                    layer.train()  # cuDNN runs a recurrent layer backward only in this mode
            weights = self.objective.balanced_weights(rows, some)
            self.net.eval()
            self.head_weights[: len(weights)] = weights
        self._team.from_rank_zero(self.head_weights)

    @torch.no_grad()
    def weight_norm(self) -> float:
        return float(nn.utils.get_total_norm(list(self.net.parameters())))
