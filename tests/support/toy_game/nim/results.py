import pyarrow as pa
import pyarrow.compute as pc

from schemas.parquet import TableFormat

results_format = TableFormat(version=1, columns={"score": pa.int8(), "opponent_score": pa.int8()})


def result_rows(assets, games):
    won = (games["game_number"].to_numpy() + pc.list_value_length(games["takes"]).to_numpy()) % 2
    return results_format.table({"score": won, "opponent_score": 1 - won})


def describe(result, rows):
    return result
