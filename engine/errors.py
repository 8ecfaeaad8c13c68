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
    """A recipe has spent its `budget`. Its work is kept, and a higher budget resumes it."""


class InputError(RackmillError):
    """Something that the user supplied is wrong. The C++ core raises this too."""


class PositionError(InputError):
    """One position is invalid, as opposed to the options that apply to all of them."""


class StorageError(RackmillError):
    """Stored data cannot be read or written."""


class DamageError(StorageError):
    """A stored file was read, but its contents are corrupt."""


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
    """Re-raises an InputError as "prefix: message; cure", to say where it arose and the fix."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}: {error}" + (f"; {cure}" if cure else "")) from None
