"""`show`, `info`, `analyze` and the help, as they print."""

import json
import re
import sys
from unittest.mock import Mock

import pytest

import rackmill
from engine.scrabble.notation.gcg import format_gcg
from rackmill.progress import Meter, Tally
from tests.support import naive
from tests.support.helpers import REPOSITORY, play, refusal, rows_of, run


@pytest.fixture
def game(pristine_dataset):
    return rows_of(pristine_dataset).slice(123, 1).to_pylist()[0]


def test_the_board_shows_every_tile_and_move(pristine_dataset, game):
    output = run("show", pristine_dataset, 123).stdout
    rows = [line.split()[1:16] for line in output.splitlines()[2:17]]
    for move in naive.moves_of(game):
        assert move in output
        assert all(
            rows[row][column] == tile for (row, column), tile in naive.placed_by(move).items()
        )
    assert f"{game['first_score']} to {game['second_score']}" in output
    assert run("show", pristine_dataset, game["game_id"]).stdout == output
    assert f"To move: {game['rack'][4]}" in run("show", pristine_dataset, 123, "--turn", 4).stdout


def test_a_games_cgps_lead_analyze_to_its_moves(pristine_dataset, game):
    cgps = run("show", pristine_dataset, 123, "--cgp").stdout
    assert (
        run("show", pristine_dataset, 123, "--cgp", "--turn", 9).stdout == cgps.splitlines(True)[9]
    )
    lines = run("analyze", "-", "--top", 3, "--static", "--json", input=cgps).stdout.splitlines()
    assert len(lines) == len(game["kind"])
    analysis = json.loads(lines[9])
    assert analysis.keys() == {"cgp", "moves", "method"}
    assert [move.keys() for move in analysis["moves"]] == [{"move", "score", "equity"}] * 3
    assert analysis["moves"][0]["move"] == naive.moves_of(game)[9]
    assert naive.moves_of(game)[9] in run("analyze", "-", "--static", input=analysis["cgp"]).stdout


def test_gcg_totals_end_at_the_final_scores(wide):
    events = set()
    for game in play(wide, 100).to_pylist():
        totals = {"first": 0, "second": 0}
        for nick, event, points, total in re.findall(
            r"^>(\w+): (.*) ([+-]\d+) (-?\d+)$", format_gcg(game, wide, ["a", "b"]), re.MULTILINE
        ):
            totals[nick] += int(points)
            assert totals[nick] == int(total)
            events.add(re.sub(r"[\w?.]+", "X", event))
        assert list(totals.values()) == [game["first_score"], game["second_score"]]
    assert events == {"X X X", "X -X", "X -", "(X)", "X (X)"}


def test_show_prints_gcg(pristine_dataset, game):
    lines = run("show", pristine_dataset, 123, "--gcg").stdout.splitlines()
    assert lines[0] == "#character-encoding UTF-8"
    assert lines[6].startswith(f">first: {game['rack'][0]} ")


def test_show_names_what_is_missing(pristine_dataset):
    assert "no game 300" in refusal("show", pristine_dataset, 300)
    assert "has turns 0 to" in refusal("show", pristine_dataset, 0, "--turn", 99)


def test_info_adds_up(pristine_dataset):
    games = rows_of(pristine_dataset).to_pydict()
    found = json.loads(run("info", pristine_dataset, "--json").stdout)
    pairs = list(zip(games["first_score"], games["second_score"], strict=True))
    assert found["games"] == 300
    assert found["mean_score"] == pytest.approx(sum(map(sum, pairs)) / 600)
    assert found["tie_rate"] == sum(first == second for first, second in pairs) / 300
    assert "targets-one (300 games)" in run("info", pristine_dataset).stdout


def test_progress_gives_the_rate_and_eta_of_this_run(monkeypatch):
    now, line = 0, Mock()
    monkeypatch.setattr("time.monotonic", lambda: now)
    meter = Meter(line, Tally("games", total=10_000, done=4_000))
    now = 100
    meter.start()
    now = 120
    meter.advance(2_000)
    assert line.update.call_args.args == ("6,000 of 10,000 games, 100 games/s, ETA 0:00:40", 0.6)


def test_help_loads_no_heavy_library():
    program = (
        "import sys, rackmill.cli; print(*{'numpy', 'pyarrow', 'ray', 'rich'} & {*sys.modules})"
    )
    assert run("-c", program, command=[sys.executable]).stdout == "\n"
    assert "gen" in run("--help").stdout


def test_every_public_name_is_there_and_documented():
    manual = (REPOSITORY / "docs/python.md").read_text()
    for name in rackmill.__all__:
        assert getattr(rackmill, name).__name__ == name
        assert name in manual
