"""Trains on games while they are still being played."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cluster.placement import cancellation
from engine.errors import TimeLimitError
from rackmill.options import PlanRunOptions
from rackmill.prices import Cost, Machines
from rackmill.recipes.game_stages import GenStage
from rackmill.recipes.net_stages import TrainStage
from rackmill.stages import Site, Stage
from trainer.run import Run

_NICENESS = 10


@dataclass
class Overlap(Stage):
    """Starts to train as soon as `head_start` games exist."""

    gen: GenStage
    train: TrainStage
    head_start: int
    is_playing: bool = True

    def check(self, site: Site) -> None:
        self.gen.check(site)
        self.train.check(site)

    def estimate(self, pilot: PlanRunOptions) -> list[Cost]:
        (games,), (training,) = self.gen.estimate(pilot), self.train.estimate(pilot)
        if pilot.local and Machines.TRAINER not in games.machines:  # they share the cores
            return [games, training]
        both = min(games.hours * (1 - self.head_start / self.gen.options.games), training.hours)
        return [
            games._replace(hours=games.hours - both),
            Cost(self.name, self.machines, both),
            training._replace(hours=training.hours - both),
        ]

    def run(self, site: Site) -> None:
        if self.gen.games_stored() >= self.gen.options.games:
            self.is_playing = False
            self.gen.run(site)
            return self.train.run(site)

        def play() -> None:
            if Machines.TRAINER in self.gen.machines:
                os.nice(_NICENESS)  # for this thread and its children, so training comes first
            self.gen.run(site)
            self.is_playing = False

        with in_background(play) as playing:
            while playing.is_alive() and self.gen.games_stored() < self.head_start:
                playing.join(timeout=2)
            if self.gen.games_stored() >= self.head_start:
                self.train.run(site, follow=None if Run.find(self.train.options.out) else True)
        return None

    def machines_in_use(self) -> Machines:
        return self.machines if self.is_playing else self.train.machines


@contextmanager
def in_background(job: Callable[[], object]) -> Iterator[threading.Thread]:
    """Runs a job on a thread while the body runs on this one. A failure of either ends both."""
    cancelled, errors, main = threading.Event(), [], threading.main_thread()
    can_interrupt = threading.current_thread() is main

    def work() -> None:
        cancellation.set(cancelled)
        try:
            job()
        except Exception as error:
            if not cancelled.is_set():
                errors.append(error)
                # Stop training, or it would finish with too few games. It has its own time limit.
                if can_interrupt and main.ident and not isinstance(error, TimeLimitError):
                    signal.pthread_kill(main.ident, signal.SIGINT)

    thread = threading.Thread(target=work, daemon=True)
    # A shell's background job ignores SIGINT unless a handler is installed.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler) if can_interrupt else None
    try:
        thread.start()
        yield thread
        thread.join()
    except KeyboardInterrupt:
        if not errors:
            raise
    finally:
        cancelled.set()
        thread.join(timeout=30)
        if earlier is not None:
            signal.signal(signal.SIGINT, earlier)
    if errors:
        raise errors[0]
