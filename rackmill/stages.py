"""The base classes of a recipe's stages. `recipes/` has the common ones; games add more."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

from cluster.placement import Where
from engine.options import Options
from rackmill.options import PlanRunOptions, Verbosity
from rackmill.prices import Cost, Machines

JobOptions = TypeVar("JobOptions", bound=Options)


class Site(Where, Verbosity):
    """Where a stage runs, until when, and whether it shows progress."""

    deadline: float = math.inf  # a time.time() value

    def where(self) -> dict[str, Any]:
        """Returns the placement options for a job that starts now and ends by the deadline."""
        hours = max(self.deadline - time.time(), 1e-6) / 3600
        return vars(Where.among(self)) | {"max_hours": hours if hours < math.inf else None}

    def given_to(self, options: JobOptions, **changes: Any) -> JobOptions:
        return replace(options, **self.where() | {"progress": self.progress} | changes)


@dataclass
class Stage(ABC):
    """One step of a recipe.

    `check` and `estimate` run in a dry run (`pipeline.rehearsal`), in a scratch folder. There each
    leaves a placeholder for its output, which the later stages use as their input.
    """

    name: str  # its folder, as "generation-2/games"
    machines: Machines
    scale: float = field(default=1, kw_only=True)  # its work, over that of the first of its kind

    def check(self, site: Site) -> None:  # noqa: B027
        """Raises now for mistakes that would fail the stage later, and that parsing missed."""

    @abstractmethod
    def estimate(self, pilot: PlanRunOptions) -> list[Cost]: ...

    @abstractmethod
    def run(self, site: Site) -> None:
        """Runs or resumes the stage. It does nothing if the stage has finished."""

    def repeating(self, first: Cost) -> Cost:
        """Returns this stage's cost, given that of the first of its kind."""
        hours, size = first.hours * self.scale, round(first.bytes * self.scale)
        return first._replace(name=self.name, hours=hours, bytes=size)

    def machines_in_use(self) -> Machines:
        return self.machines

    def costs(self, hours: float, size: int = 0, assumed: str | None = None) -> list[Cost]:
        return [Cost(self.name, self.machines, hours, size, assumed)]


@dataclass
class GameStage(Stage):
    """A stage that a game adds. It works on the recipe's games, and may use a net."""

    OPTIONS: ClassVar[type[Options]]  # those of its job, which are its section's keys

    options: Any
    dataset: str
    net: Callable[[], str]  # returns the net's file, which may depend on an earlier gate
    seed: int | None = None
    result: Any = None


class NetSpec(Options):
    """The keys of a section that say how a net plays."""

    def spec_of(self, net: str) -> str:
        return f"net:{net}"
