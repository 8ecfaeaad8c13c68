"""Rackmill's exceptions. Every message is one line, written for the user."""

import math
from collections.abc import Iterator
from contextlib import contextmanager


class RackmillError(Exception):
    """Bad input, damaged data or an unusable cluster. The message is one line."""


class TimeLimitError(RackmillError):
    """A job reached `max_hours`. Its work is kept, and the same call resumes it."""

    def __init__(self, message: str = "stopped at --max-hours") -> None:
        super().__init__(message)


class BudgetError(TimeLimitError):
    """A recipe has cost its `budget`. Its work is kept, and a higher one resumes it."""


class InputError(RackmillError):
    """Something that the user supplied is wrong. The C++ core raises this too."""


class PositionError(InputError):
    """The fault is in one position, and not in the options that it came with."""


class StorageError(RackmillError):
    """Stored data cannot be read or written."""


class DamageError(StorageError):
    """A stored file was read, and is not as it was written."""


class StoreAccessError(StorageError):
    """The store could not be used, so nothing is known about the file itself."""


class StoreUnreachableError(StoreAccessError):
    """The store did not answer. Trying again later may work."""


def check_range(name: str, value: float, least: int, most: float = math.inf) -> None:
    if not least <= value <= most:
        allowed = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be {allowed}, not {value:,}")


@contextmanager
def explained(prefix: str, cure: str = "") -> Iterator[None]:
    """Adds a prefix that says where an InputError arose, and optionally how to cure it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}: {error}" + (f"; {cure}" if cure else "")) from None
