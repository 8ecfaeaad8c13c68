"""The transformer's sizes and heads. Nothing here needs torch."""

from dataclasses import dataclass

from schemas.scrabble.targets import SQUARE_TARGETS
from trainer.problem import Preset

# Each head's target gradient norm on the trunk, as a share of the WDL head's.
GRADIENT_SHARES = {
    "wdl": 1.0,
    "spread": 0.15,
    "opp_bingo": 0.15,
    "opp_score": 0.15,
    **dict.fromkeys(SQUARE_TARGETS, 0.10),
}


@dataclass(frozen=True)
class NetShape:
    layers: int
    width: int
    heads: int
    letters: int = 26
    relative_bias: bool = False

    def __str__(self) -> str:
        bias = ", relative bias" if self.relative_bias else ""
        return f"{self.layers} x {self.width}, {self.letters} letters{bias}"


_USUAL_RATES = {"muon": 1e-3, "adamw": 3e-4}
# The rows per second of base and small are a prototype's on one H100. Large's is scaled by size.
PRESETS = {
    "base": Preset({"layers": 8, "width": 192, "heads": 6}, 2048, _USUAL_RATES, 21_900),
    "large": Preset({"layers": 12, "width": 256, "heads": 8}, 2048, _USUAL_RATES, 8_500),
    "small": Preset({"layers": 4, "width": 128, "heads": 4}, 1024, _USUAL_RATES, 60_000),
    "tiny": Preset({"layers": 2, "width": 32, "heads": 2}, 64, {"muon": 4e-3, "adamw": 2e-3}),
}
