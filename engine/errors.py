"""The engine's one exception, which the C++ core raises too."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user supplied is wrong. The message is one line, written for them."""


def check_range(name: str, value: float, low: int, high: int) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be {low:,} to {high:,}, not {value}")


@contextmanager
def explained(prefix: str, cure: str = "") -> Iterator[None]:
    """Say where an InputError arose, and perhaps what to do about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{prefix}: {error}" + (f"; {cure}" if cure else "")) from None
