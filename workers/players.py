"""Player specs, such as `hasty` and `softmax:temperature=1`."""

from dataclasses import asdict, fields
from typing import Any

from engine.errors import InputError, explained
from engine.self_play import HASTY, Softmax


def parse_player(spec: str) -> Softmax:
    name, _, options = spec.partition(":")
    with explained(f"player '{spec}'"):
        match name.strip().lower():
            case "hasty" if not options:
                return HASTY
            case "softmax":
                return Softmax(**parse_options(options, Softmax))
        raise InputError("expected hasty or softmax[:temperature=1,top=50,bag=60]")


def format_player(player: Softmax) -> str:
    """One spelling for each player, with every option, so that it outlasts changed defaults."""
    if player == HASTY:
        return "hasty"
    return "softmax:" + ",".join(f"{key}={value:.15g}" for key, value in asdict(player).items())


def parse_options(text: str, settings: type[Any]) -> dict[str, Any]:
    """Read `key=value,...` as fields of a dataclass, each of the type of its default."""
    types: dict[str, Any] = {field.name: type(field.default) for field in fields(settings)}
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
