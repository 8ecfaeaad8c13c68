"""A game shard: one row a game. `docs/datasets.md` describes each column."""

import pyarrow as pa
import pyarrow.compute as pc

from schemas.dataset import Dataset, GameFormat
from schemas.parquet import list_of
from schemas.stores.locations import Location


def open_games(location: Location) -> Dataset:
    return Dataset.of_game("scrabble", location)


def _score_totals(games: pa.Table) -> dict[str, int]:
    first, second = games["first_score"].to_numpy(), games["second_score"].to_numpy()
    return {"points": int(first.sum() + second.sum()), "ties": int((first == second).sum())}


def _places(games: pa.Table) -> pa.ChunkedArray:
    """Identifies each game by its plays' squares, as its records may differ in other columns."""
    return pc.binary_join(games["place"].cast(pa.list_(pa.string())), "")


GAMES = GameFormat(
    version=1,
    totals=_score_totals,
    content=_places,
    columns={
        "game_id": pa.int64(),
        "game_number": pa.int64(),
        "player_starts": pa.bool_(),
        "opening_plies": pa.uint8(),
        "first_score": pa.int32(),
        "second_score": pa.int32(),
        "first_leftover": pa.string(),
        "second_leftover": pa.string(),
        "rack": list_of(pa.string()),
        "kind": list_of(pa.string()),
        "place": list_of(pa.string()),
        "tiles": list_of(pa.string()),
        "score": list_of(pa.int16()),
    },
    encodings={
        "game_id": "DELTA_BINARY_PACKED",
        "game_number": "DELTA_BINARY_PACKED",
        "first_leftover": "DELTA_LENGTH_BYTE_ARRAY",
        "second_leftover": "DELTA_LENGTH_BYTE_ARRAY",
        "rack.list.element": "DELTA_LENGTH_BYTE_ARRAY",
        "tiles.list.element": "DELTA_LENGTH_BYTE_ARRAY",
        "score.list.element": "BYTE_STREAM_SPLIT",
    },
    levels={"rack.list.element": 10, "score.list.element": 3, "place.list.element": 3},
)
