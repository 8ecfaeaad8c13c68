"""Checks on the public API's arguments."""

import operator
from typing import SupportsIndex, overload

from rackmill.errors import RackmillError


@overload
def whole(value: SupportsIndex, name: str) -> int: ...
@overload
def whole(value: SupportsIndex | None, name: str) -> int | None: ...
def whole(value: SupportsIndex | None, name: str) -> int | None:
    """A plain int, so that no float or numpy integer reaches a stored file or the core."""
    try:
        return None if value is None else operator.index(value)
    except TypeError:
        raise RackmillError(f"{name} must be a whole number, not {value!r}") from None
