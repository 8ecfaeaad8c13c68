"""Declares a job's options once, as the fields of a dataclass.

The function's signature, the command's flags and the recipe's keys are all made from these fields.
Modules that declare options import nothing heavy, so that `--help` is quick.
"""

import inspect
import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from os import PathLike
from types import NoneType
from typing import Any, NamedTuple, Self, dataclass_transform, get_args

from engine.errors import InputError, check_range

REQUIRED: Any = MISSING
MAX_SEED = 2**64 - 1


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
    in_recipes: bool = True  # False where a stage sets it, or where it could spoil a later stage


def option(help: str, default: object = None, **usage: Any) -> Any:
    return field(default=default, metadata={Usage: Usage(help=help, **usage)})


def count(help: str, default: object = None, *, most: float = math.inf, **usage: Any) -> Any:
    return option(help, default, metavar="N", limits=(1, most), is_count=True, **usage)


def table(help: str, metavar: str) -> Any:
    return option(help, metavar=f"{metavar},...", limits=(0, 1000), is_table=True)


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
    def is_path(self) -> bool:
        return PathLike[str] in get_args(self.annotation)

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


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Frozen:
    def __init_subclass__(cls, kw_only: bool = True) -> None:
        dataclass(frozen=True, kw_only=kw_only)(cls)


class Options(_Frozen):
    """A frozen dataclass that checks its fields. Subclasses add the checks that span fields.

    Fields are keywords, unless a subclass is declared with `kw_only=False`.
    """

    def __post_init__(self) -> None:
        for each in declared(type(self)):
            if (value := getattr(self, each.name)) is None and not each.allows_none:
                if each.default is REQUIRED:
                    raise InputError(f"{each.name} is needed, and cannot be None")
                value = each.default
            value = value if value is None else checked(each.name, value, each.annotation)
            object.__setattr__(self, each.name, value)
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
        """Builds these options from `values`, ignoring names that this class does not declare."""
        return from_fields(cls, vars(values) if isinstance(values, Options) else values)  # type: ignore[no-any-return]

    def given(self) -> dict[str, Any]:
        return given(**vars(self))


def _checked_table(flag: str, values: Mapping[str, float], usage: Usage) -> dict[str, float]:
    for name, value in values.items():
        check_range(f"{flag} {name}", value, *usage.limits or (0,))
    return {name.lower().replace("-", "_"): float(value) for name, value in values.items()}


def checked(name: str, value: object, annotation: Any) -> Any:
    """Returns the value in plain Python types, or raises if it does not fit the annotation."""
    from pydantic import ValidationError

    try:
        _validator(annotation).validate_python(value := _plain(value), strict=True)
    except ValidationError as error:
        # Report an error in an item if there is one, as it is more specific than the whole value's.
        faults = [each for each in error.errors() if each["input"] is not value]
        what, wrong = (f"an item of {name}", faults[0]["input"]) if faults else (name, value)
        wanted = (_wanted(each) for each in faults or error.errors() if each["input"] is wrong)
        kinds = " or ".join(dict.fromkeys(wanted))
        raise InputError(f"{what} must be {kinds}, not {wrong!r:.60}") from None
    return value


def _wanted(fault: Mapping[str, Any]) -> str:
    is_list = "Sequence" in fault["msg"]
    return "a list" if is_list else str(fault["msg"]).removeprefix("Input should be ")


@cache
def _validator(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)


def _plain(value: object) -> object:
    """Turns numpy's numbers into Python's, and sets and iterators into lists."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Iterator | Set):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value


def check_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name.replace('_', '-')} must be above 0, not {value}")


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def from_fields(kind: Any, values: Mapping[str, Any]) -> Any:
    """Builds the dataclass `kind` from `values`, ignoring names that are not its fields."""
    return kind(**{each.name: values[each.name] for each in fields(kind) if each.name in values})
