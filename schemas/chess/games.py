"""A shard of chess games: one row a game. `docs/chess.md` describes each column."""

import pyarrow as pa
import pyarrow.compute as pc

from schemas.dataset import GameFormat
from schemas.parquet import list_of

_TAGS = {
    **dict.fromkeys(("event", "site", "date", "round", "white", "black"), pa.string()),
    **dict.fromkeys(("white_elo", "black_elo"), pa.int16()),
    **dict.fromkeys(("time_control", "speed", "termination", "fen"), pa.string()),
}
_TITLES = dict.fromkeys(("white_title", "black_title"), pa.string())


def _draws(games: pa.Table) -> dict[str, int]:
    return {"ties": pc.sum(pc.equal(games["result"], "1/2-1/2"), min_count=0).as_py()}


def _start_and_moves(games: pa.Table) -> pa.ChunkedArray:
    moves = pc.binary_join(games["moves"].cast(pa.list_(pa.string())), "")
    return pc.binary_join_element_wise(games["fen"].fill_null(""), moves, "")


GAMES = GameFormat(
    version=2,
    totals=_draws,
    content=_start_and_moves,
    columns={
        "game_id": pa.int64(),
        "game_number": pa.int64(),
        **_TAGS,
        "result": pa.string(),
        "moves": list_of(pa.string()),
        "clocks": pa.list_(pa.field("element", pa.float32())),
        **_TITLES,
    },
    nullable=(*_TAGS, *_TITLES),
    added_in=dict.fromkeys(_TITLES, 2),
    encodings={
        "game_id": "DELTA_BINARY_PACKED",
        "game_number": "DELTA_BINARY_PACKED",
        "site": "DELTA_BYTE_ARRAY",
    },
)
