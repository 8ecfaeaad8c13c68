"""What `grade --out` writes: one row a position. `docs/sims.md` describes the columns."""

import pyarrow as pa

from schemas.parquet import TableFormat

GRADES = TableFormat(
    version=1,
    columns={
        "position": pa.int64(),
        "game_id": pa.int64(),
        "turn": pa.int16(),
        "cgp": pa.string(),
        "unseen": pa.int16(),
        "move": pa.string(),
        "best_move": pa.string(),
        "rank": pa.int16(),
        "win_points_lost": pa.float64(),
    },
)
