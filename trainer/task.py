"""What is sent to each rank, and what rank 0 sends back. Nothing here needs torch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from labelers.holdout import Holdout
from schemas.dataset import Dataset
from schemas.stores.locations import open_store
from trainer.checkpoints import NamedArrays
from trainer.options import Tuning
from trainer.problem import Problem
from trainer.record import RunRecord
from trainer.stream.mix import Mix
from trainer.teacher import Teacher


@dataclass(frozen=True)
class Task:
    problem: Problem
    out: str
    datasets: list[str]
    init: NamedArrays | None  # the weights to start from
    record: RunRecord
    tuning: Tuning
    sims: str | None = None
    teacher: Teacher | None = None
    deadline: float = math.inf  # by the wall clock; the run saves and stops there
    evaluates: bool = True  # False for a short timing run, which evaluation would outlast

    def mix(self) -> Mix:
        plan = self.record.plan
        return Mix(
            [Dataset(location) for location in self.datasets],
            plan.weights,
            holdout=Holdout(self.problem.format, self.record.by_id),
            batch_size=plan.batch_size,
            seed=plan.seed,
            log=open_store(self.out),
            follow=plan.follow,
        )


@dataclass(frozen=True)
class Status:
    text: str
    progress: float  # 0 to 1
    is_news: bool = False  # if set, the text is printed on a line of its own


Reporter: TypeAlias = Callable[[Status], None]
