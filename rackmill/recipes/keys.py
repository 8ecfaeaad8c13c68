"""The keys of a recipe. Most are the options of its stages, and are declared with those."""

from typing import Any

from engine.options import declared
from rackmill.options import (
    GenOptions,
    GradeOptions,
    ImportOptions,
    LexiconOptions,
    MatchOptions,
    TrainOptions,
)
from rackmill.scrabble.options import LabelOptions, SimOptions
from trainer.options import SIZE_OPTIONS

COUNT = "count"  # a whole number above 0, or one written as on the command line
TABLE = "table"  # names with numbers
GAME_SOURCES = ("gen", "import", "dataset")
NET_KEYS = ("net", "init", "teacher")
FILE_KEYS = tuple(each.name for each in declared(LexiconOptions))


def _keys_of(options: type, *, without: tuple[str, ...] = ()) -> dict[str, Any]:
    return {
        each.name: COUNT if each.usage.is_count else TABLE if each.usage.is_table else each.kind
        for each in declared(options)
        if each.usage and each.usage.in_recipes and each.name not in without
    }


# Maps each key to the type of its value, or each section to its own keys.
KEYS: dict[str, Any] = {
    **dict.fromkeys(("extends", *FILE_KEYS, "dataset", "net", "play_with", "gate"), str),
    "seed": int,
    "import": _keys_of(ImportOptions) | {"files": list, "speeds": list},
    "grade": _keys_of(GradeOptions),
    "gen": _keys_of(GenOptions) | {"head_start": COUNT},
    "label": _keys_of(LabelOptions),
    "train": _keys_of(TrainOptions),
    "match": _keys_of(MatchOptions) | {"top": COUNT, "opponents": list},
    "sim": _keys_of(SimOptions) | {"ranking_loss": str},
    "selfplay": _keys_of(GenOptions, without=("player", "opponent", "shard_games"))
    | {"generations": COUNT, "top": COUNT, "nodes": COUNT, "pairs": COUNT, "share": float}
    | {"sprt": float},
    "fine_tune": _keys_of(TrainOptions, without=("preset", "relative_bias", "init", *SIZE_OPTIONS)),
}
NEEDED_KEYS = {
    "gen": ["games"],
    "match": ["pairs"],
    "sim": ["positions"],
    "selfplay": ["generations", "games"],
}
