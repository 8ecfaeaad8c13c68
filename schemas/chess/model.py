"""The interface of an exported chess net. `docs/chess.md` describes it."""

from schemas.model import Arrays, NetInterface


def _as_they_are(rows: Arrays) -> Arrays:
    return rows


CHESS_NET = NetInterface(
    inputs={"squares": ("uint8",), "context": ("float32",), "moves": ("uint8",)},
    outputs=("policy", "result", "seconds"),
    needed_outputs=("policy", "result"),
    unpack=_as_they_are,
    output_shapes={"policy": (-1,), "result": (3,)},
    suits_cpus=True,
)
