"""A shard of turns: one row for each turn of each game. `docs/labels.md` describes the columns."""

import pyarrow as pa

from schemas.parquet import TableFormat

TURNS = TableFormat(
    version=1,
    columns={
        "game_id": pa.int64(),
        "turn": pa.int16(),
        "by_player": pa.bool_(),
        "sampled": pa.bool_(),
        **dict.fromkeys(("rack", "kind", "move"), pa.string()),
        "score": pa.int16(),
        "leave": pa.string(),
        "known": pa.bool_(),
        "bag": pa.int16(),
        "spread": pa.int32(),
        "final_spread": pa.int32(),
        "result": pa.float32(),
    },
    encodings={"game_id": "DELTA_BINARY_PACKED"},
)
