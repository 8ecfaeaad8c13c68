"""Players as users write them: `hasty`, `softmax:temperature=1` or `net:model.onnx,top=16`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

from engine.counts import parse_count
from engine.errors import InputError, explained
from engine.options import declared

Kind = TypeVar("Kind", bound="PlayerSpec")

ANY_MODEL = "MODEL"  # the default of a `model` that has to be given


@dataclass(frozen=True, kw_only=True)
class PlayerSpec:
    """The base of the player dataclasses. Their fields are options, except those with `repr=False`.

    In a spec, `model` comes first and has no key. `then` is another player, and comes last. All
    other options are numbers.
    """

    NAME: ClassVar[str]

    def __str__(self) -> str:
        """The spec with all defaults written out, so that it keeps its meaning if they change."""
        values = {name: getattr(self, name) for name in _option_types(type(self))}
        model, then = values.pop("model", None), values.pop("then", None)
        numbers = [f"{name}={value:.15g}" for name, value in values.items() if value is not None]
        details = ",".join(filter(None, [model, *numbers, then and f"then={then}"]))
        return f"{self.NAME}:{details}" if details else self.NAME


def _option_types(kind: type[PlayerSpec]) -> dict[str, type]:
    written = {each.name for each in fields(kind) if each.repr}
    return {each.name: each.kind for each in declared(kind) if each.name in written}


def parse_player(text: str, kinds: Sequence[type[Kind]]) -> Kind:
    hands_over = hasattr(kinds[0], "then")
    own, *following = re.split(r"[:,]\s*then\s*=", text, maxsplit=1) if hands_over else [text]
    values: dict[str, Any] = {"then": parse_player(following[0], kinds)} if following else {}
    name, _, rest = own.partition(":")
    with explained(f"player '{text}'"):
        kind = next((kind for kind in kinds if name.strip().lower() == kind.NAME), None)
        types = _option_types(kind) if kind else {}
        if types.pop("model", None):
            usual = getattr(kind, "model", None)
            if usual != ANY_MODEL and re.match(r"\s*\w+\s*=", rest):
                rest = f",{rest}"
            # A model's path may hold commas, so it ends only where an option begins.
            model, *listed = re.split(r",(?=\s*\w+\s*=)", rest, maxsplit=1)
            values["model"], rest = model or usual, "".join(listed)
        if kind is None or values.get("model") == ANY_MODEL:
            message = "expected " + " or ".join(map(_form, kinds))
            if hands_over:
                message += "; a handover is written NAME:until=TILES,then=PLAYER"
            raise InputError(message)
        return kind(**values, **_parse_options(rest, types))


def _form(kind: type[PlayerSpec]) -> str:
    """Shows how a kind is written, with what may be left out in brackets."""
    text = str(kind())
    return text if ANY_MODEL in text else re.sub(r":.*", r"[\g<0>]", text)


def _parse_options(text: str, types: Mapping[str, type]) -> dict[str, float]:
    options: dict[str, float] = {}
    for option in filter(str.strip, text.split(",")):
        key, _, value = (part.strip() for part in option.partition("="))
        if key not in types:
            raise InputError(
                f"there is no option '{key}'; choose from {', '.join(types) or 'none'}"
            )
        if key in options:
            raise InputError(f"{key} is given twice; give it once")
        try:
            is_count = types[key] is int and value[-1:].isalpha()
            options[key] = parse_count(value) if is_count else types[key](value)
        except ValueError:
            wanted = "a whole number" if types[key] is int else "a number"
            raise InputError(f"{key} must be {wanted}, not '{value}'") from None
    return options
