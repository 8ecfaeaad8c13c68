import pyarrow as pa
import pyarrow.compute as pc

from schemas.dataset import GameFormat
from schemas.parquet import list_of

game_format = GameFormat(
    version=1,
    columns={"game_id": pa.int64(), "game_number": pa.int64(), "takes": list_of(pa.int8())},
    totals=lambda games: {},
    content=lambda games: pc.binary_join(games["takes"].cast(pa.list_(pa.string())), ""),
)
side_tables, label_set = (), None


def referee(manifest, assets):
    stones = manifest.settings["stones"]
    return lambda games: {
        row: "leaves stones"
        for row, takes in enumerate(games["takes"].to_pylist())
        if sum(takes) != stones
    }


def describe(found, manifest, means):
    return found
