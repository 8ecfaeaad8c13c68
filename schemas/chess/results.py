"""What a chess match and a grading write."""

import pyarrow as pa

from schemas.parquet import TableFormat, list_of

# One row a game, from the side of the first player named, who is White in the even games.
RESULTS = TableFormat(
    version=1,
    columns={
        "game_number": pa.int64(),
        "score": pa.float32(),
        "opponent_score": pa.float32(),
        "ending": pa.string(),
        "moves": list_of(pa.string()),
    },
    encodings={"game_number": "DELTA_BINARY_PACKED"},
)

# One row a position. `probability` is the player's for the move that was played. `agreement` is
# 1 if that is its likeliest move, 1/n if it is one of n that tie, and otherwise 0.
GRADES = TableFormat(
    version=2,
    columns={
        "game_id": pa.int64(),
        "ply": pa.int16(),
        "elo": pa.int16(),
        "played": pa.string(),
        "move": pa.string(),
        "probability": pa.float32(),
        "agreement": pa.float32(),
    },
    nullable=("elo", "probability"),
)
