"""What a training run is told to do. Nothing here needs torch."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from trainer.errors import TrainingError


@dataclass(frozen=True)
class NetShape:
    layers: int
    width: int
    heads: int
    letters: int = 26
    relative_bias: bool = False

    def __str__(self) -> str:
        bias = ", relative bias" if self.relative_bias else ""
        return f"{self.layers} x {self.width}, {self.letters} letters{bias}"


class Preset(NamedTuple):
    shape: NetShape
    batch_size: int
    learning_rates: dict[str, float]  # by optimizer


_USUAL_RATES = {"muon": 1e-3, "adamw": 3e-4}
PRESETS = {
    "base": Preset(NetShape(8, 192, 6), 2048, _USUAL_RATES),
    "large": Preset(NetShape(12, 256, 8), 2048, _USUAL_RATES),
    "small": Preset(NetShape(4, 128, 4), 1024, _USUAL_RATES),
    "tiny": Preset(NetShape(2, 32, 2), 64, {"muon": 4e-3, "adamw": 2e-3}),
}


RANKING_LOSSES = ("listwise", "pairwise", "top-k")


@dataclass(frozen=True)
class Distillation:
    labels: str  # their identity
    positions: int  # how many were finished when the run began
    loss: str


@dataclass(frozen=True)
class Recipe:
    """All that decides the weights. A resumed run must have the same."""

    shape: NetShape
    optimizer: str
    learning_rate: float
    warmup_steps: int
    batch_size: int
    seed: int
    steps: int | None  # one of these two is set
    minutes: float | None
    weights: list[float]
    follow: bool
    sims: Distillation | None = None

    def __post_init__(self) -> None:
        check_positive(learning_rate=self.learning_rate, batch_size=self.batch_size)
        check_positive(steps=self.steps, minutes=self.minutes)
        check_seed(self.seed)


@dataclass(frozen=True)
class Tuning:
    """How a run uses its machines. This may change when it resumes."""

    accumulate: int = 1
    compile: bool | None = None  # None: on GPUs only
    checkpoint_seconds: float = 60

    def __post_init__(self) -> None:
        check_positive(accumulate=self.accumulate)
        if not self.checkpoint_seconds >= 0:
            raise TrainingError("checkpoint-seconds must be 0 or more")


def check_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise TrainingError(f"{name.replace('_', '-')} must be above 0, not {value}")


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**64:
        raise TrainingError(f"the seed must be 0 to {2**64 - 1}, not {seed}")
