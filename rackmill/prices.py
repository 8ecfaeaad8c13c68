"""Turns hours on each kind of machine into money."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import NamedTuple

from engine.errors import InputError
from rackmill.options import RecipePrices

_LARGEST_MACHINE_CORES = 192


class Machines(Flag):
    WORKERS = auto()  # all the cores that play games
    TRAINER = auto()  # the machines with GPUs, or else the one that trains on its cores


class Cost(NamedTuple):
    name: str
    machines: Machines
    hours: float
    bytes: int = 0
    assumed: str | None = None


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One stage's line in the estimate that `rackmill plan` prints."""

    name: str
    hours: float
    bytes: int
    cost: float | None  # None without a price
    assumed: str | None  # what the pilot could not measure, and so assumed


@dataclass(frozen=True, kw_only=True)
class Plan:
    hours: float
    bytes: int
    cost: float | None
    stages: list[Stage]


class Prices(NamedTuple):
    """Hourly prices. If `trainer` is None, training runs on one of the workers' machines."""

    workers: float
    trainer: float | None = None
    cores: int | None = None  # the workers' cores, if they may span several machines

    def of(self, machines: Machines) -> float:
        if self.trainer is not None:
            each = {Machines.WORKERS: self.workers, Machines.TRAINER: self.trainer}
            return sum(each[kind] for kind in machines)
        if Machines.WORKERS in machines or not self.cores:
            return self.workers
        return self.workers * min(_LARGEST_MACHINE_CORES / self.cores, 1)


def prices_of(options: RecipePrices, cores: int | None, gpus: int) -> Prices | None:
    """Returns the hourly prices, if any. `cores` is None for one machine, or if unknown."""
    if options.price is None:
        return None
    if gpus and options.train_price is None and (cores or 0) > _LARGEST_MACHINE_CORES:
        raise InputError(
            "so many cores are not on the GPUs' machine; price that with --train-price"
        )
    return Prices(options.price, options.train_price, cores)


def priced(costs: Sequence[Cost], prices: Prices | None) -> Plan:
    stages = [
        Stage(
            name=name,
            hours=hours,
            bytes=size,
            assumed=assumed,
            cost=None if prices is None else hours * prices.of(machines),
        )
        for name, machines, hours, size, assumed in costs
    ]
    return Plan(
        hours=sum(stage.hours for stage in stages),
        bytes=sum(stage.bytes for stage in stages),
        cost=None if prices is None else sum(stage.cost or 0 for stage in stages),
        stages=stages,
    )
