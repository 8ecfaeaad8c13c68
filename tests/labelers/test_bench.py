"""A bench of decisions, and grading several players on it."""

import json
import shutil
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

import rackmill
from engine.scrabble.position import Move
from engine.scrabble.replay import Turns, eligible_turns
from engine.scrabble.wins import WinTable
from rackmill.grades import ci95_by_game
from schemas.scrabble.sims import SimFolder
from tests.support.helpers import REPOSITORY, run
from workers.scrabble.python_players import PythonChooser

SMALL = {"bench": True, "iterations": 4, "seed": 1, "local": True}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    games = tmp_path_factory.mktemp("bench") / "games"
    rackmill.generate(games, 40, seed=1000, local=True)
    return rackmill.sim(games, 600, **SMALL).path


def rows_of(labels):
    return [row for table in SimFolder(labels).snapshot() for row in table.to_pylist()]


def worst_of_eight(positions):
    return [position.moves(8)[-1] for position in positions]


def test_a_bench_has_every_undecided_turn_of_its_games_on_the_same_deals(bench, builtin):
    rows = rows_of(bench)
    assert bench.endswith("labels/bench")
    assert {n for row in rows for n in row["iterations"]} == {4}
    assert {row["opponent_racks"] for row in rows} == {"leave"}
    games = pq.read_table(f"{bench}/../../games")
    turns, wanted, decided = Turns(builtin.tiles, games), set(), 0
    whole_games = {row["game_id"] for row in rows} - {rows[-1]["game_id"]}
    for game, turn in zip(*eligible_turns(turns), strict=True):
        if (game_id := games["game_id"][game].as_py()) in whole_games:
            position = turns.situation(game, turn).position
            spread = np.clip(position.scores[0] - position.scores[1], -300, 300)
            if 0.02 < WinTable.load().chances[300 - spread, position.bag + 7] < 0.98:
                wanted.add((game_id, turn))
            else:
                decided += 1
    assert decided > 0
    assert {(r["game_id"], r["turn"]) for r in rows if r["game_id"] in whole_games} == wanted


def test_a_bench_is_extended_with_its_own_settings(bench, tmp_path):
    games = shutil.copytree(f"{bench}/../..", tmp_path / "games")
    more = rows_of(rackmill.sim(games, 620, name="bench", local=True).path)
    assert more[:600] == rows_of(bench)
    assert more == rows_of(rackmill.sim(games, 620, name="again", **SMALL).path)


def test_differences_are_paired_and_add_up_to_points_a_game(bench, tmp_path):
    players = ["hasty", worst_of_eight, "net:starter,top=1"]
    found = rackmill.grade(players, bench, out=tmp_path / "rows.parquet", local=True)
    assert list(found) == ["hasty", "python:worst_of_eight", "net:starter,top=1"]
    assert found["hasty"]["all"].gains == {}
    same = found["net:starter,top=1"]["all"].gains["hasty"]
    assert (same.points, same.ci95) == (0, 0)

    rows = pq.read_table(tmp_path / "rows.parquet").to_pylist()
    lost = {name: [r["win_points_lost"] for r in rows if r["player"] == name] for name in found}
    sides = 2 * len({row["game_id"] for row in rows})
    *phases, overall = (grade.gains["hasty"] for grade in found["python:worst_of_eight"].values())
    assert overall.points == pytest.approx(
        (sum(lost["hasty"]) - sum(lost["python:worst_of_eight"])) / sides
    )
    assert overall.points == pytest.approx(sum(gain.points for gain in phases))
    by_game = Counter()
    for row, ours, theirs in zip(rows, lost["python:worst_of_eight"], lost["hasty"], strict=False):
        by_game[row["game_id"]] += (theirs - ours) / 2
    error = np.std(list(by_game.values()), ddof=1) / len(by_game) ** 0.5
    assert overall.ci95 == pytest.approx(1.96 * error)
    assert overall.points + overall.ci95 < 0
    assert overall.per == "game"


def test_an_unlisted_move_gets_the_figure_that_it_would_have_had_if_listed(bench, tmp_path):
    games = shutil.copytree(f"{bench}/../..", tmp_path / "games")
    gains = [
        rackmill.grade(
            worst_of_eight,
            rackmill.sim(games, 40, name=f"top-{count}", candidates=count, **SMALL).path,
            local=True,
        )["all"].gains["hasty"]
        for count in (1, 40)
    ]
    assert gains[0].points == pytest.approx(gains[1].points, abs=0.01)


def test_a_graded_player_does_not_see_what_the_opponent_kept(bench, monkeypatch):
    seen = []

    def watch(self, on_gpu=None):
        def choose(lexicon, situations):
            seen.extend(each.position.racks[1] for each in situations)
            return [Move("pass", 0) for _ in situations]

        return choose

    monkeypatch.setattr(PythonChooser, "evaluator", watch)
    rackmill.grade(worst_of_eight, bench, local=True)
    assert len(seen) == 600
    assert not any(seen)


def test_a_lone_player_is_compared_with_hasty(bench):
    grade = rackmill.grade("net:starter,top=4", bench, local=True)["all"]
    both = rackmill.grade(["hasty", "net:starter,top=4"], bench, local=True)
    assert grade == both["net:starter,top=4"]["all"]
    assert grade.win_points_lost is None


def test_a_bench_of_parts_of_games_gives_points_a_move(bench, tmp_path):
    games = shutil.copytree(f"{bench}/../..", tmp_path / "games")
    late = rackmill.sim(games, 20, name="late", phase="late", **SMALL).path
    assert rackmill.grade("softmax", late, local=True)["all"].gains["hasty"].per == "move"
    with pytest.raises(rackmill.RackmillError, match=r"which labels: .*/bench or .*/late"):
        rackmill.grade("softmax", games, local=True)


def test_a_version_1_bench_grades_as_it_did():
    sample = REPOSITORY / "tests/samples/bench-v1"
    gain = rackmill.grade("softmax:temperature=20,bag=0", sample, local=True)["all"].gains["hasty"]
    assert (gain.points, gain.per) == (pytest.approx(-19.2694, abs=1e-3), "game")


def test_the_command_prints_each_difference(bench):
    command = "grade", "hasty", "net:starter,top=2", "net:starter,top=4", bench, "--local"
    found = json.loads(run(*command, "--json").stdout)
    gain = found["net:starter,top=4"]["late"]["gains"]["net:starter,top=2"]
    *_, heading, _, _, last = run(*command).stdout.splitlines()
    assert heading.split()[-5:] == ["opening", "early", "middle", "late", "all"]
    assert last.startswith("net:starter,top=4 over net:starter,top=2")
    assert f"{gain['points']:+.2f} +/- {gain['ci95']:.2f}" in last


@pytest.mark.parametrize(
    ("players", "message"), [([], "name a player"), (["hasty", "hasty"], "name each once")]
)
def test_bad_lists_of_players_are_refused(bench, players, message):
    with pytest.raises(rackmill.RackmillError, match=message):
        rackmill.grade(players, bench, local=True)


def test_intervals_cover_the_truth_when_a_games_positions_move_together():
    random, games, covered = np.random.default_rng(1), np.repeat(np.arange(60), 10), 0
    for _ in range(1000):
        values = random.normal(size=60)[games] + random.normal(size=600)
        covered += abs(values.mean()) <= ci95_by_game(values, games)
    assert 925 <= covered <= 965
