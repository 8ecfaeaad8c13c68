"""Players as users write them: `hasty`, `softmax:temperature=1` or `net:model.onnx,top=16`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from engine.errors import InputError, explained
from engine.options import declared

Kind = TypeVar("Kind", bound="PlayerSpec")


@dataclass(frozen=True, kw_only=True)
class PlayerSpec:
    """Each kind of player is a dataclass, whose fields are its options.

    A field named `model` is written first and without its key. The others are numbers.
    """

    NAME: ClassVar[str]

    def __str__(self) -> str:
        """Spells out every default, so that a stored player outlasts a change of defaults."""
        values = ((each.name, getattr(self, each.name)) for each in declared(type(self)))
        details = ",".join(
            value if name == "model" else f"{name}={value:.15g}"
            for name, value in values
            if value is not None
        )
        return f"{self.NAME}:{details}" if details else self.NAME


def parse_player(text: str, kinds: Sequence[type[Kind]]) -> Kind:
    name, _, rest = text.partition(":")
    with explained(f"player '{text}'"):
        kind = next((kind for kind in kinds if name.strip().lower() == kind.NAME), None)
        types = {each.name: each.kind for each in declared(kind)} if kind else {}
        values: dict[str, Any] = {}
        if types.pop("model", None):
            # A model's path may hold commas, so it ends only where an option begins.
            values["model"], *listed = re.split(r",(?=\s*\w+\s*=)", rest, maxsplit=1)
            rest = "".join(listed)
        if kind is None or values.get("model") == "":
            forms = (re.sub(r":\w+=.*", r"[\g<0>]", str(kind())) for kind in kinds)
            raise InputError(f"expected {' or '.join(forms)}")
        return kind(**values, **_parse_options(rest, types))


def _parse_options(text: str, types: Mapping[str, type]) -> dict[str, float]:
    options = {}
    for option in filter(str.strip, text.split(",")):
        key, _, value = (part.strip() for part in option.partition("="))
        if key not in types:
            raise InputError(f"there is no option '{key}'; choose from {', '.join(types)}")
        try:
            options[key] = types[key](value)
        except ValueError:
            wanted = "a whole number" if types[key] is int else "a number"
            raise InputError(f"{key} must be {wanted}, not '{value}'") from None
    return options
