"""Counts what a recipe's machines cost while it runs."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from engine.errors import BudgetError, StorageError
from rackmill.prices import Machines, Prices
from schemas.pipelines import PipelineFolder

_SECONDS_BETWEEN_RECORDS = 10


class Budget:
    """Tracks spending against --budget, including that of earlier runs in the folder."""

    def __init__(
        self, folder: PipelineFolder, prices: Prices | None, limit: float | None, since: float
    ) -> None:
        self._folder, self._prices, self._limit = folder, prices, limit
        self.spent, self._counted_until = folder.spent(), since

    def hours_left(self, machines: Machines) -> float:
        if not (self._limit and self._prices and (price := self._prices.of(machines))):
            return math.inf
        return (self._limit - self.spent) / price

    def used_up(self) -> BudgetError:
        return BudgetError(
            f"stopped at --budget {self._limit:g}, having spent {self.spent:,.2f}; finished work "
            "is kept, and the same command with a higher --budget resumes it"
        )

    @contextmanager
    def charging(self, machines: Callable[[], Machines]) -> Iterator[None]:
        """Records the cost as it grows, so that a kill cannot lose much of it."""
        ended = threading.Event()

        def keep_recording() -> None:
            while not ended.wait(_SECONDS_BETWEEN_RECORDS):
                with suppress(StorageError):  # the stage itself reports a lasting outage
                    self._record(machines())

        (recorder := threading.Thread(target=keep_recording, daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            recorder.join()
            self._record(machines())

    def _record(self, machines: Machines) -> None:
        if self._prices:
            since, self._counted_until = self._counted_until, time.time()
            self.spent += self._prices.of(machines) * (self._counted_until - since) / 3600
            self._folder.record_spent(self.spent)
