"""A shard of training targets: one row a labelled turn. `docs/labels.md` describes each column."""

import pyarrow as pa

from schemas.parquet import TableFormat, list_of

SQUARE_TARGETS = ("opp_next", "self_next", "opp_win", "self_win")

TARGETS = TableFormat(
    version=1,
    columns={
        "game_id": pa.int64(),
        "turn": pa.int16(),
        "wdl": pa.int8(),
        "spread": pa.float32(),
        "opp_bingo": pa.bool_(),
        "opp_score": pa.float32(),
        **dict.fromkeys(SQUARE_TARGETS, list_of(pa.uint8())),
    },
    encodings={"game_id": "DELTA_BINARY_PACKED"},
)
