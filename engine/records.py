"""Converts games between Arrow columns and the flat arrays of `core/records.h`, copying little."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.position import MOVE_KINDS

FlatGames = dict[str, NDArray[Any]]

_TURN_STRINGS = ("rack", "place", "tiles")
_GAME_STRINGS = ("first_leftover", "second_leftover")
_GAME_NUMBERS = ("first_score", "second_score", "opening_plies")
_UNKNOWN_KIND = len(MOVE_KINDS)


def to_arrow(flat: FlatGames) -> dict[str, pa.Array]:
    def strings(name: str) -> pa.Array:
        offsets, text = flat[f"{name}.offsets"], flat[f"{name}.bytes"]
        return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, text)))

    by_turn = {name: strings(name) for name in _TURN_STRINGS}
    by_turn["kind"] = pa.array(MOVE_KINDS).take(flat["kind"])
    by_turn["score"] = pa.array(flat["score"])
    return (
        {name: pa.ListArray.from_arrays(flat["turn_offsets"], by_turn[name]) for name in by_turn}
        | {name: strings(name) for name in _GAME_STRINGS}
        | {name: pa.array(flat[name]) for name in _GAME_NUMBERS}
    )


def from_arrow(games: pa.Table) -> FlatGames:
    def by_turn(name: str) -> pa.Array:
        return games[name].combine_chunks().flatten()

    flat = {name: games[name].to_numpy() for name in _GAME_NUMBERS}
    turns = pc.list_value_length(games["kind"]).to_numpy()
    flat["turn_offsets"] = np.concatenate([[0], turns.cumsum()]).astype(np.int32)
    kinds = pc.index_in(by_turn("kind"), pa.array(MOVE_KINDS)).fill_null(_UNKNOWN_KIND)
    flat["kind"] = kinds.to_numpy().astype(np.uint8)
    flat["score"] = by_turn("score").to_numpy()
    strings = {name: by_turn(name) for name in _TURN_STRINGS}
    strings |= {name: games[name].combine_chunks() for name in _GAME_STRINGS}
    for name, array in strings.items():
        _, offsets, text = array.buffers()
        flat[f"{name}.offsets"] = np.frombuffer(offsets, np.int32)[array.offset :][: len(array) + 1]
        flat[f"{name}.bytes"] = np.frombuffer(text or b"", np.uint8)
    return flat
