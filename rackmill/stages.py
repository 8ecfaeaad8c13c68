"""What a stage of a recipe is. `recipes/` has the stages of every game, and a game adds its own."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from cluster.placement import Where
from engine.options import Options
from rackmill.options import PlanRunOptions, Verbosity
from rackmill.prices import Cost, Machines

JobOptions = TypeVar("JobOptions", bound=Options)


class Site(Where, Verbosity):
    """Where a stage runs, until when, and whether it shows progress."""

    deadline: float = math.inf  # by the wall clock

    def where(self) -> dict[str, Any]:
        """Gives the options of a job that starts now."""
        hours = max(self.deadline - time.time(), 1e-6) / 3600
        return vars(Where.among(self)) | {"max_hours": hours if hours < math.inf else None}

    def given_to(self, options: JobOptions, **changes: Any) -> JobOptions:
        return replace(options, **self.where() | {"progress": self.progress} | changes)


@dataclass
class Stage(ABC):
    """`check` and `estimate` are called on a rehearsal: the same stages, in a scratch folder.

    Each leaves there a stand-in for its output, which the later stages use as their input.
    """

    name: str  # its folder, as "generation-2/games"
    machines: Machines

    def check(self, site: Site) -> None:  # noqa: B027
        """Refuses now what would fail later, and that its options could not know."""

    @abstractmethod
    def estimate(self, pilot: PlanRunOptions) -> list[Cost]: ...

    @abstractmethod
    def run(self, site: Site) -> None:
        """Resumes, and does nothing if it has finished."""

    def machines_in_use(self) -> Machines:
        return self.machines

    def costs(self, hours: float, size: int = 0, assumed: str | None = None) -> list[Cost]:
        return [Cost(self.name, self.machines, hours, size, assumed)]


@dataclass
class GameStage(Stage):
    """One that a game adds. It works on the recipe's games, and may use a net."""

    OPTIONS: ClassVar[type[Options]]  # those of its job, which are its section's keys

    options: Any
    dataset: str
    net: Callable[[], str]  # gives the net's file, which may hang on an earlier stage's verdict
    seed: int | None = None
    result: Any = None


class NetSpec(Options):
    """The keys of a section that say how a net plays."""

    def spec_of(self, net: str) -> str:
        return f"net:{net}"
