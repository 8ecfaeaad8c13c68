"""Passes a worker's unexpected error to the driver, and saves its traceback with the job."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from engine.errors import RackmillError
from schemas.stores.locations import open_store


class WorkerError(Exception):
    """A worker's error as text, since the driver may lack the library that defines its class."""

    def __init__(self, summary: str, details: str) -> None:
        super().__init__(summary, details)
        self.summary, self.details = summary, details

    def __str__(self) -> str:
        return self.summary

    __repr__ = __str__


@contextmanager
def errors_as_text(*portable: type[Exception]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, (RackmillError, WorkerError, *portable)):
            raise
        summary = f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
        raise WorkerError(summary, traceback.format_exc()) from None


@contextmanager
def failures_kept(location: str | None) -> Iterator[None]:
    """Saves a failed worker's traceback under `location`, since a cluster's logs end with it."""
    try:
        yield
    except RackmillError as error:
        if location and isinstance(cause := error.__cause__, WorkerError):
            name = f"errors/{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.txt"
            with suppress(RackmillError):  # the first error matters more
                open_store(location).publish(name, cause.details.encode(errors="replace"))
                error.args = (f"{error}; the traceback is in {location}/{name}",)
        raise
