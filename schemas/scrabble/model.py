"""The interface of an exported transformer, which is Macondo's. `docs/network.md` describes it."""

from engine.scrabble.features import Features
from schemas.model import Arrays, NetInterface


def _unpack(rows: Arrays) -> Arrays:
    features = Features(*rows)
    return features.board(), features.scalars


TRANSFORMER = NetInterface(
    inputs={"board": ("float32", "uint8"), "scalars": ("float32",)},
    outputs=("value", "spread", "opp_bingo_prob", "opp_score"),
    needed_outputs=("value", "spread"),
    unpack=_unpack,
)
