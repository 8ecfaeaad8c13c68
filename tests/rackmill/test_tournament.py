import json
import shutil
from pathlib import Path

import pytest

import rackmill
from rackmill.scrabble.players import lexicon_of as usual
from tests.support.helpers import REPOSITORY, run, snapshot, write_native_net
from tests.support.toy_nets import sensible_net

WEAK = "softmax:temperature=20,bag=0"
PLAYERS = ["softmax", "hasty", WEAK]


def tournament(*arguments, **options):
    return rackmill.tournament(*arguments, **{"seed": 1, "local": True, "workers": 1} | options)


@pytest.fixture
def played(toy_options, tmp_path):
    out = tmp_path / "tournament"
    return out, tournament(PLAYERS, 30, out=out, opening_plies=1, **toy_options)


def test_each_pairing_is_the_match_of_that_seed(played, toy_options):
    out, result = played
    first, hasty, weak = result.standings
    match = rackmill.match(WEAK, "hasty", 30, seed=1, opening_plies=1, local=True, **toy_options)
    assert weak.win_rates["hasty"] == pytest.approx(match.win_rate)
    assert weak.ci95["hasty"] == hasty.ci95[WEAK] == pytest.approx(match.ci95)
    assert (first.player, first.elo, result.pairs) == ("softmax", 0, 30)
    assert weak.elo_range[0] < weak.elo < weak.elo_range[1] < 0
    assert all(0 < each.cpu_seconds_a_move < 0.01 for each in result.standings)
    assert len(result.matches) == 3
    for folder, match in result.matches.items():
        assert rackmill.match(out=out / folder, local=True) == match


def test_it_takes_more_pairs_and_players_and_replays_nothing(played, toy, toy_options, tmp_path):
    out, result = played
    before = {file: data for file, data in snapshot(out).items() if file.suffix == ".parquet"}
    players = [f"net:{write_native_net(net := tmp_path / 'net.rmnet', toy)}", *PLAYERS]
    grown = tournament(players, 40, out=out, seed=None)
    assert grown == tournament(players, 40, opening_plies=1, **toy_options)
    net.unlink()
    assert tournament(out=out) == grown
    assert tournament(PLAYERS, 30, out=out) == result
    assert before.items() <= snapshot(out).items()


def test_info_verify_and_report_show_what_is_missing_and_it_resumes(played):
    out, result = played
    damaged, lost, _ = sorted(result.matches)
    (file,) = (out / damaged).glob("results/*")
    file.write_bytes(file.read_bytes()[:-9])
    shutil.rmtree(out / lost)
    name = f"{damaged}/results/{file.name}"
    assert rackmill.verify(out).problems.keys() == {name, lost}
    assert rackmill.verify(out, repair=True).repairs.keys() == {name}
    assert "hasty against softmax: 0 of 60 games" in run("info", out).stdout
    page = Path(rackmill.report(out)).read_text()
    assert "played 0 of 30 pairs" in page
    assert f"{result.standings[0].win_rates[WEAK]:.2%}" in page
    assert tournament(out=out) == result
    assert rackmill.verify(out).ok


@pytest.mark.parametrize(
    ("players", "options", "said"),
    [
        (["hasty"], {}, "two or more players"),
        (["hasty", " hasty"], {}, "named twice"),
        (["hasty", "random"], {}, "players of one game"),
        ([*PLAYERS, "net:missing.rmnet"], {}, "missing.rmnet"),
        ([*PLAYERS, "softmax:top=3"], {"opening_plies": 2}, "opening-plies 1.0, not 2.0"),
        (PLAYERS, {"seed": 2}, "seed 1, not 2"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(played, players, options, said):
    out, _ = played
    before = snapshot(out)
    with pytest.raises(rackmill.RackmillError, match=said):
        tournament(players, 50, out=out, **options)
    assert snapshot(out) == before


def test_a_nets_own_lexicon_is_not_left_to_its_matches_alone(toy, monkeypatch):
    def lexicon_of(options, folder, nets):
        return toy if "softmax" not in (options.player, options.opponent) else usual(options, None)

    monkeypatch.setattr("rackmill.scrabble.players.lexicon_of", lexicon_of)
    with pytest.raises(rackmill.RackmillError, match="choose one for all with --lexicon"):
        tournament(PLAYERS, 1)


def test_functions_of_one_name_are_told_apart(toy_options):
    players = [lambda turns: ["pass"] * len(turns), lambda turns: ["pass" for _ in turns], "hasty"]
    first, second, hasty = tournament(players, 2, **toy_options).standings
    assert second.player == f"{first.player}-2"
    assert hasty.win_rates == {first.player: 1, second.player: 1}


def test_chess_through_the_command_and_a_name_stays_text_in_the_report(tmp_path):
    net = shutil.copy(REPOSITORY / "tests/samples/chess-v1/net.onnx", tmp_path / "<b>.onnx")
    players, out = ["random", f"net:{net}", "net:chess-starter"], tmp_path / "out"
    text = run("tournament", *players, "--pairs", 1, "--seed", 1, "--out", out, "--local").stdout
    assert text.splitlines()[0].split("  ")[-1].strip() == "CPU a move"
    assert "not measured" not in text
    page = Path(rackmill.report(out)).read_text()
    assert "<b>" not in page
    assert page.count("&lt;b&gt;.onnx") == 3  # in both tables and the plot
    assert (page.count("<circle"), "CPU seconds a move (log scale)" in page) == (3, True)


def test_a_game_from_another_package_has_ratings_and_no_times():
    nim = {"PYTHONPATH": str(REPOSITORY / "tests/support/toy_game")}
    job = "tournament", "careless", "perfect", "--pairs", 20, "--stones", 9, "--local", "--json"
    _, perfect = json.loads(run(*job, "--seed", 1, env=nim).stdout)["standings"]
    assert perfect["elo_range"][0] > 0
    assert perfect["cpu_seconds_a_move"] is None


@pytest.mark.slow
def test_ray_gives_the_same_result_and_no_time_for_a_shared_evaluator(tmp_path):
    players = ["hasty", "softmax", f"net:{sensible_net(tmp_path / 'net.onnx')},top=2"]
    on_ray = tournament(players, 8, local=False, evaluators=1)
    assert on_ray == tournament(players, 8)
    assert [each.cpu_seconds_a_move is None for each in on_ray.standings] == [False, False, True]


def test_a_player_that_a_release_changed_meets_no_new_opponent(tmp_path, monkeypatch):
    options = {"pairs": 1, "out": tmp_path, "local": True}
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("workers.scrabble.matchup._with_version", lambda stage: stage)
        rackmill.tournament(["hasty", "best:nodes=20"], **options)
    assert rackmill.tournament(["hasty", "best:nodes=20"], **options | {"pairs": 2}).pairs == 2
    with pytest.raises(rackmill.RackmillError, match="best:nodes=20 has changed since"):
        rackmill.tournament(["hasty", "best:nodes=20", "best:nodes=10"], **options)
