"""Converts games between Arrow columns and the core's flat arrays, with little copying."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrow import string_array, string_buffers

FlatGames = dict[str, NDArray[Any]]

_TURN_STRINGS = ("rack", "place", "tiles")
_GAME_STRINGS = ("first_leftover", "second_leftover")
_GAME_NUMBERS = ("first_score", "second_score", "opening_plies")


def move_kinds(places: pa.Array, tiles: pa.Array) -> pa.Array:
    placed, used = (pc.binary_length(each).to_numpy() > 0 for each in (places, tiles))
    return pa.array(["pass", "exchange", "place"]).take(np.where(placed, 2, used))


def to_arrow(flat: FlatGames) -> dict[str, pa.Array]:
    def strings(name: str) -> pa.Array:
        return string_array(flat[f"{name}.offsets"], flat[f"{name}.bytes"])

    by_turn = {name: strings(name) for name in _TURN_STRINGS}
    by_turn["kind"] = move_kinds(by_turn["place"], by_turn["tiles"])
    by_turn["score"] = pa.array(flat["score"])
    return (
        {name: pa.ListArray.from_arrays(flat["turn_offsets"], by_turn[name]) for name in by_turn}
        | {name: strings(name) for name in _GAME_STRINGS}
        | {name: pa.array(flat[name]) for name in _GAME_NUMBERS}
    )


def from_arrow(games: pa.Table) -> FlatGames:
    names = (*_TURN_STRINGS, "score", *_GAME_STRINGS, *_GAME_NUMBERS)
    columns = {name: games[name].combine_chunks() for name in names}
    starts = columns["score"].offsets.to_numpy()
    columns |= {name: columns[name].flatten() for name in (*_TURN_STRINGS, "score")}
    flat = {name: columns[name].to_numpy() for name in ("score", *_GAME_NUMBERS)}
    for name in (*_TURN_STRINGS, *_GAME_STRINGS):
        flat[f"{name}.offsets"], flat[f"{name}.bytes"] = string_buffers(columns[name])
    return flat | {"turn_offsets": starts - starts[0]}
