"""Checks on the public API's arguments."""

import operator
from dataclasses import fields
from typing import Any, SupportsIndex, overload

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


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def from_fields(kind: Any, values: dict[str, Any]) -> Any:
    """A dataclass, from those of the values that it has."""
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})
