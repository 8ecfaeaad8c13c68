"""Declares a job's options once, as the fields of a dataclass.

The function's signature, the command's flags and the recipe's keys are all made from these fields.
Modules that declare options import nothing heavy, so that `--help` is quick.
"""

import inspect
import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from os import PathLike
from types import NoneType, UnionType
from typing import (
    Any,
    NamedTuple,
    Self,
    SupportsFloat,
    SupportsIndex,
    get_args,
    get_origin,
    overload,
)

from engine.errors import InputError, check_range

REQUIRED: Any = MISSING
MAX_SEED = 2**64 - 1
_DUCKS: dict[type, type] = {int: SupportsIndex, float: SupportsFloat}  # numpy's numbers serve too
_KIND_NAMES: dict[object, str] = {
    int: "a whole number",
    float: "a number",
    str: "text",
    PathLike: "a path",
    Mapping: "a dict",
    Callable: "callable",
}


@dataclass(frozen=True, kw_only=True)
class Usage:
    """How a user gives an option, and which values it takes."""

    help: str = ""
    metavar: str | None = None
    choices: Sequence[str] = ()
    limits: tuple[int, float] | None = None  # both ends are allowed
    is_count: bool = False  # it may be written as 250k or 54M
    is_table: bool = False  # it maps names to numbers, and is written NAME=NUMBER,NAME=NUMBER
    is_repeated: bool = False  # its flag may be given several times
    is_argument: bool = False  # on the command line it has no flag
    has_negation: bool = False  # its flag has a --no- form
    in_recipes: bool = False


def option(help: str, default: object = None, **usage: Any) -> Any:
    return field(default=default, metadata={Usage: Usage(help=help, **usage)})


def count(help: str, default: object = None, *, most: float = math.inf, **usage: Any) -> Any:
    return option(help, default, metavar="N", limits=(1, most), is_count=True, **usage)


def table(help: str, metavar: str) -> Any:
    return option(help, metavar=f"{metavar},...", limits=(0, 1000), is_table=True, in_recipes=True)


def seed_option(help: str, default: int | None = None) -> Any:
    return option(help, default, metavar="N", limits=(0, MAX_SEED))


def argument(metavar: str | None = None, default: object = REQUIRED) -> Any:
    """Declares a positional argument. A metavar that ends in three dots takes several values."""
    return option("", default, metavar=metavar, is_argument=True)


class Declared(NamedTuple):
    name: str
    kind: type  # bool, int or float, and str for everything else
    default: Any
    allows_none: bool
    usage: Usage | None  # None for an option that only the Python API has
    annotation: Any

    @property
    def flag(self) -> str:
        return flag_of(self.name)


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def declared(options: Any) -> list[Declared]:
    """Lists a dataclass's own fields, then those of its bases, which is the order users see."""
    names = [name for base in options.__mro__ for name in inspect.get_annotations(base)]
    found = []
    for each in sorted(fields(options), key=lambda each: names.index(each.name)):
        types = get_args(each.type) or [each.type]
        kind = types[0] if types[0] in (bool, int, float) else str
        usage = each.metadata.get(Usage)
        found.append(Declared(each.name, kind, each.default, NoneType in types, usage, each.type))
    return found


@dataclass(frozen=True)
class Options:
    """Checks each field against its declaration. Subclasses add the checks that span fields."""

    def __post_init__(self) -> None:
        for each in declared(type(self)):
            if (value := getattr(self, each.name)) is None and not each.allows_none:
                if each.default is REQUIRED:
                    raise InputError(f"{each.name} is needed, and cannot be None")
                value = each.default
            value = whole(value, each.name) if each.kind is int else value
            object.__setattr__(self, each.name, value)
            check_type(each.name, value, each.annotation)
            if value is None or each.usage is None:
                continue
            if each.usage.is_table:
                object.__setattr__(self, each.name, _checked_table(each.flag, value, each.usage))
            elif each.usage.limits:
                check_range(each.flag, value, *each.usage.limits)
            if (choices := each.usage.choices) and value not in choices:
                raise InputError(f"{each.flag} must be {' or '.join(choices)}, not {value!r}")

    @classmethod
    def among(cls, values: "Options | Mapping[str, Any]") -> Self:
        """Takes those of the values that this class declares, and ignores the rest."""
        return from_fields(cls, vars(values) if isinstance(values, Options) else values)  # type: ignore[no-any-return]

    def given(self) -> dict[str, Any]:
        return given(**vars(self))


def _checked_table(flag: str, values: Mapping[str, float], usage: Usage) -> dict[str, float]:
    for name, value in values.items():
        check_range(f"{flag} {name}", value, *usage.limits or (0,))
    return {name.lower().replace("-", "_"): float(value) for name, value in values.items()}


def check_type(name: str, value: object, annotation: Any) -> None:
    if not _fits(value, annotation):
        kinds = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        wanted = " or ".join(_kind_name(kind) for kind in kinds if kind is not NoneType)
        raise InputError(f"{name} must be {wanted}, not {value!r:.60}")


def _kind_name(kind: Any) -> str:
    if get_origin(kind) is Sequence:
        return f"a list whose items are each {_kind_name(get_args(kind)[0])}"
    if isinstance(kind, UnionType):
        return " or ".join(map(_kind_name, get_args(kind)))
    return _KIND_NAMES.get(origin := get_origin(kind) or kind, f"a {origin.__name__}")


def _fits(value: Any, annotation: Any) -> bool:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind is UnionType:
        return any(_fits(value, part) for part in parts)
    if kind is Mapping:
        return isinstance(value, Mapping) and all(
            _fits(key, parts[0]) and _fits(item, parts[1]) for key, item in value.items()
        )
    if kind is Sequence:
        # An iterator would be used up by a look at its items.
        items = value if isinstance(value, Collection) else ()
        return isinstance(value, Iterable) and all(_fits(item, parts[0]) for item in items)
    return (
        kind in (bool, Any)
        or not isinstance(kind, type)
        or isinstance(value, _DUCKS.get(kind, kind))
    )


def check_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name.replace('_', '-')} must be above 0, not {value}")


@overload
def whole(value: SupportsIndex, name: str) -> int: ...
@overload
def whole(value: SupportsIndex | None, name: str) -> int | None: ...
def whole(value: SupportsIndex | None, name: str) -> int | None:
    """Returns a plain int, so that no float or numpy integer reaches a stored file or the core."""
    try:
        return None if value is None else operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def from_fields(kind: Any, values: Mapping[str, Any]) -> Any:
    """Builds a dataclass from those of the values that it has fields for."""
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})
