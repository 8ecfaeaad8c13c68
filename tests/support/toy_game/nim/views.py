import pyarrow.compute as pc

from nim.records import game_format
from rackmill.drawing.charts import histogram


def show(dataset, options):
    shard, number = dataset.locate(options.game)
    takes = dataset.read_games(game_format, shard).rows["takes"][number - shard.first].as_py()
    print(*("o" * stones for stones in takes))


def game_cards(games):
    return [histogram("Turns of Nim", "turns", pc.list_value_length(games["takes"]).to_numpy(), 1)]


def match_cards(result, rows):
    return []
