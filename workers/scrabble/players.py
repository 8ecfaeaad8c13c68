"""Player specs, such as `hasty`, `softmax:temperature=1` and `net:model.onnx,top=16`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from engine.errors import InputError, explained
from engine.scrabble.arena import Player
from engine.scrabble.sim import SimSettings

GEN_TOP, MATCH_TOP = 16, 50
_DEFAULTS: dict[str, dict[str, float]] = {
    "hasty": {},
    "softmax": {"temperature": 1.0, "top": 50, "bag": 60},
    "sim": {"plies": 2, "candidates": 100, "iterations": 1000},
    "net": {"top": GEN_TOP},
}
_FORMS = (
    "expected hasty, softmax[:temperature=1,top=50,bag=60], "
    "sim[:plies=2,candidates=100,iterations=1000] or net:MODEL[,top=N]"
)


@dataclass(frozen=True)
class PlayerSpec:
    kind: str
    options: Mapping[str, float]
    model: str | None = None  # where a net is, or in a stored recipe what it is

    @classmethod
    def parse(cls, text: str, net_top: int = GEN_TOP) -> "PlayerSpec":
        kind, _, rest = text.partition(":")
        kind, model = kind.strip().lower(), None
        with explained(f"player '{text}'"):
            if kind not in _DEFAULTS:
                raise InputError(_FORMS)
            options = dict(_DEFAULTS[kind])
            if kind == "net":
                model, *listed = re.split(r",(?=\s*\w+\s*=)", rest, maxsplit=1)
                rest, options["top"] = "".join(listed), net_top
                if not model:
                    raise InputError(_FORMS)
            spec = cls(kind, options | _parse_options(rest, options | {"endgame": 0}), model)
            if kind == "sim":
                SimSettings(*(int(spec.options[key]) for key in _DEFAULTS[kind]))  # type: ignore[arg-type]
            spec.player(endgame_plies=0)
        return spec

    def player(self, endgame_plies: int) -> Player:
        """The job's `endgame_plies` hold unless the spec has its own."""
        return Player(
            has_net=self.kind == "net",
            temperature=self.options.get("temperature", 0.0),
            top=int(self.options.get("top", self.options.get("candidates", 1))),
            bag=int(self.options.get("bag", 0)),
            endgame_plies=int(self.options.get("endgame", endgame_plies)),
            sim_plies=int(self.options.get("plies", 0)),
            sim_iterations=int(self.options.get("iterations", 0)),
        )

    def with_model(self, model: str) -> "PlayerSpec":
        return replace(self, model=model)

    def __str__(self) -> str:
        """One spelling for each player, with every default, so that it outlasts changed ones."""
        parts = [f"{key}={value:.15g}" for key, value in self.options.items()]
        details = ",".join([self.model, *parts] if self.model else parts)
        return f"{self.kind}:{details}" if details else self.kind


def _parse_options(text: str, examples: Mapping[str, float]) -> dict[str, float]:
    """Read `key=value,...`, each value of the type of its example."""
    options = {}
    for option in filter(str.strip, text.split(",")):
        key, _, value = (part.strip() for part in option.partition("="))
        if key not in examples:
            raise InputError(f"there is no option '{key}'; choose from {', '.join(examples)}")
        try:
            options[key] = type(examples[key])(value)
        except ValueError:
            wanted = "a whole number" if isinstance(examples[key], int) else "a number"
            raise InputError(f"{key} must be {wanted}, not '{value}'") from None
    return options
