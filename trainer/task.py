"""What is sent to each rank, and what rank 0 sends back. Nothing here needs torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from schemas.dataset import Dataset
from trainer.run import Run, RunRecord
from trainer.settings import Tuning
from trainer.stream.mix import Mix


@dataclass(frozen=True)
class Task:
    out: str
    datasets: list[str]
    init: str | None
    record: RunRecord
    tuning: Tuning
    sims: str | None = None
    deadline: float = math.inf  # by the wall clock; the run saves and stops there

    def mix(self) -> Mix:
        recipe = self.record.recipe
        return Mix(
            [Dataset(location) for location in self.datasets],
            recipe.weights,
            batch_size=recipe.batch_size,
            seed=recipe.seed,
            log=Run(self.out).store,
            follow=recipe.follow,
        )


@dataclass(frozen=True)
class Status:
    text: str
    progress: float  # 0 to 1
    is_news: bool = False  # worth a line of its own


Reporter: TypeAlias = Callable[[Status], None]
