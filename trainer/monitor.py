"""Rank 0's reporting on a run: TensorBoard curves and progress lines."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from torch.utils.tensorboard.writer import SummaryWriter

from schemas.stores.locations import is_remote
from schemas.stores.store import Store
from trainer.task import Reporter, Status

_MAX_POINTS = 400


def add_point(curve: list[dict[str, Any]], point: dict[str, Any]) -> None:
    """Appends a point, and thins a long run's curve to keep it short and evenly spaced."""
    if len(curve) > 1 and (curve[-1]["step"] - curve[-2]["step"]) * _MAX_POINTS < point["step"]:
        curve.pop()
    curve.append(point)
    if len(curve) > 2 * _MAX_POINTS:
        del curve[-2::-2]


@dataclass(frozen=True)
class Interval:
    """Means over the steps since the last report."""

    losses: dict[str, float]
    gradient_norm: float
    weight_norm: float
    learning_rate: float
    rows_per_second: float
    data_wait: float  # the share of time spent waiting for data, averaged over ranks


class Monitor:
    def __init__(
        self,
        run: Store,
        first_step: int,
        history: dict[str, list[dict[str, Any]]],
        report: Reporter,
    ) -> None:
        self.history = {"training": [], "held_out": [], **history}
        self._run, self._report = run, report
        # S3 objects cannot be appended to, so curves are uploaded as a new file at each checkpoint.
        self._scratch = tempfile.TemporaryDirectory() if is_remote(run.location) else None
        folder = self._scratch.name if self._scratch else f"{run.location}/tensorboard"
        # `purge_step` drops the points logged after the checkpoint that the run resumes from.
        self._writer = SummaryWriter(folder, purge_step=first_step + 1, flush_secs=10)

    def trained(self, step: int, progress: float, seconds: float, interval: Interval) -> None:
        figures = dict(vars(interval))
        add_point(self.history["training"], {"step": step, **figures})
        self._curves(step, loss=figures.pop("losses"), run=figures)
        eta = timedelta(seconds=round(seconds / progress - seconds)) if progress > 0 else "unknown"
        head, loss = next(iter(interval.losses.items()))
        text = (
            f"step {step:,}, {head.upper()} loss {loss:.3f}, "
            f"{interval.rows_per_second:,.0f} rows/s, {interval.data_wait:.0%} waiting for data, "
            f"ETA {eta}"
        )
        self._report(Status(text, progress))

    def evaluated(
        self, step: int, losses: Mapping[str, float], head_weights: Mapping[str, float]
    ) -> None:
        self._curves(step, held_out=losses, head_weight=head_weights)
        point = {"step": step, "losses": losses, "head_weights": head_weights}
        add_point(self.history["held_out"], point)

    def publish(self) -> None:
        if self._scratch:
            self._writer.close()  # it opens a new file when next written to
            for file in Path(self._scratch.name).iterdir():
                self._run.publish(f"tensorboard/{file.name}", file.read_bytes())
                file.unlink()

    def close(self) -> None:
        self._writer.close()
        if self._scratch:
            self._scratch.cleanup()

    def _curves(self, step: int, **groups: Mapping[str, float]) -> None:
        for group, figures in groups.items():
            for name, value in figures.items():
                self._writer.add_scalar(f"{group}/{name}", value, step)
