"""A shard of a match's results."""

import pyarrow as pa

from schemas.parquet import TableFormat

# One row a game, from the side of the first player named. Games 2k and 2k + 1 are a pair.
RESULTS = TableFormat(
    version=1,
    columns={
        "game_number": pa.int64(),
        "score": pa.int32(),
        "opponent_score": pa.int32(),
        "bingos": pa.uint8(),
        "opponent_bingos": pa.uint8(),
    },
    encodings={"game_number": "DELTA_BINARY_PACKED"},
)
