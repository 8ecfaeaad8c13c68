"""The manual's queries and programs, run as they are printed."""

import re
import sys

import duckdb

from tests.support import naive
from tests.support.helpers import REPOSITORY, rows_of, run


def blocks(page, language):
    text = (REPOSITORY / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def query(page, dataset):
    (sql,) = blocks(page, "sql")
    return duckdb.sql(sql.replace("DATASET", str(dataset))).fetchall()


def test_the_query_lists_a_games_moves(pristine_dataset):
    game = rows_of(pristine_dataset).to_pylist()[7]
    columns = (game[name] for name in ("rack", "kind", "place", "tiles", "score"))
    expected = [(turn, *row) for turn, row in enumerate(zip(*columns, strict=True))]
    assert query("datasets.md", pristine_dataset) == expected


def test_the_query_joins_a_game_to_its_labels(pristine_dataset, builtin):
    game = rows_of(pristine_dataset).to_pylist()[7]
    ((turn, rack, place, tiles, wdl, _, opp_next),) = query("labels.md", pristine_dataset)
    assert (rack, place, tiles) == (game["rack"][turn], game["place"][turn], game["tiles"][turn])
    expected = naive.targets(naive.Rules(builtin), game)[turn]
    assert (wdl, opp_next) == (expected["wdl"], expected["opp_next"])


def test_the_python_examples_run(tmp_path):
    program = "\n".join(blocks("python.md", "python"))
    assert "QUIZ" in run("-c", program, command=[sys.executable], cwd=tmp_path).stdout
