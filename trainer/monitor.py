"""Rank 0's account of a run: TensorBoard curves and progress lines."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from torch.utils.tensorboard.writer import SummaryWriter

from trainer.task import Reporter, Status


@dataclass(frozen=True)
class Interval:
    """Means over the steps since the last report."""

    losses: dict[str, float]
    gradient_norm: float
    weight_norm: float
    learning_rate: float
    rows_per_second: float
    data_wait: float  # the share of the time, over all ranks


class Monitor:
    def __init__(self, folder: str, first_step: int, report: Reporter) -> None:
        # Curves beyond the checkpoint that a run resumes from are dropped.
        self._writer = SummaryWriter(folder, purge_step=first_step + 1, flush_secs=10)
        self._report = report

    def trained(self, step: int, progress: float, seconds: float, interval: Interval) -> None:
        figures = dict(vars(interval))
        self._curves(step, loss=figures.pop("losses"), run=figures)
        eta = timedelta(seconds=round(seconds / progress - seconds)) if progress > 0 else "unknown"
        text = (
            f"step {step:,}, WDL loss {interval.losses['wdl']:.3f}, "
            f"{interval.rows_per_second:,.0f} rows/s, {interval.data_wait:.0%} waiting for data, "
            f"ETA {eta}"
        )
        self._report(Status(text, progress))

    def evaluated(
        self, step: int, losses: Mapping[str, float], head_weights: Mapping[str, float]
    ) -> None:
        self._curves(step, held_out=losses, head_weight=head_weights)

    def close(self) -> None:
        self._writer.close()

    def _curves(self, step: int, **groups: Mapping[str, float]) -> None:
        for group, figures in groups.items():
            for name, value in figures.items():
                self._writer.add_scalar(f"{group}/{name}", value, step)
