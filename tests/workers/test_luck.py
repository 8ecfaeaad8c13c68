"""The luck of the draws: in matches, tournaments, gates and reviews."""

import json
import secrets
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pytest

import rackmill
from engine.scrabble.luck import luck_of_turns
from engine.scrabble.replay import Turns
from rackmill.recipes.match_stages import why_below_parent, why_not_above_parent
from tests.support.helpers import (
    REPOSITORY,
    play,
    random_native_net,
    rows_of,
    run,
    snapshot,
    write_native_net,
)
from workers.match_statistics import Score, SequentialTest

WEAK = "softmax:temperature=4,bag=0"


@pytest.fixture
def match(toy_options):
    def play_match(*arguments, **options):
        return rackmill.match(*arguments, **{"seed": 1000, "local": True} | toy_options | options)

    return play_match


def first_move(positions):
    return [position.moves(1)[0] for position in positions]


@pytest.mark.parametrize("has_net", [False, True])
def test_every_kind_of_draw_has_no_luck_on_average_whatever_the_judge(wide, has_net):
    games = play(wide, 1500, endgame_plies=0)
    turns, judge = Turns(wide.tiles, games), random_native_net(wide) if has_net else None
    luck = luck_of_turns(wide, judge, turns, np.arange(len(games)), racks=4)
    _, ply = turns.games_and_plies()
    exchanged = pc.equal(pc.list_flatten(games["kind"]), "exchange").to_numpy()
    kinds = {
        "any": ply >= 0,
        "first racks": ply < 2,
        "after an exchange": np.roll(exchanged, 2) & (ply >= 2),
        "before the opponent's exchange": np.roll(exchanged, 1) & (ply >= 1),
        "with the bag now empty": turns.unseen <= 7,
    }
    for kind, chosen in kinds.items():
        assert np.count_nonzero(luck[chosen]) > 200, kind
        _, mean, margin = Score.of(luck[chosen].astype(np.float64))
        assert abs(mean) < 1.6 * margin, kind


def test_the_adjusted_interval_is_about_half_the_raw_one():
    job = "match", "net:starter,top=8", "hasty", "--pairs", 100, "--seed", 1000, "--local"
    raw, found = (json.loads(run(*job, *more, "--json").stdout) for more in ([], ["--deluck"]))
    adjusted = found["adjusted"]
    assert (raw["win_rate"], raw["ci95"]) == (found["win_rate"], found["ci95"])
    assert raw["adjusted"] is None
    assert adjusted["ci95"] < 0.6 * raw["ci95"]
    assert adjusted["win_rate"] + adjusted["luck"] == pytest.approx(raw["win_rate"])
    assert "starter" in adjusted["judge"]


def test_the_luck_of_equal_players_cancels_exactly(match):
    found = match("hasty", "hasty", 50, deluck=True).adjusted
    assert (found.win_rate, found.ci95, found.judge) == (0.5, 0, "table")


@pytest.mark.parametrize("keep_games", [False, True])
def test_a_match_is_adjusted_afterwards_as_it_would_have_been(match, tmp_path, keep_games):
    raw = match("hasty", WEAK, 40, out=tmp_path, keep_games=keep_games)
    before = snapshot(tmp_path)
    later = rackmill.match(out=tmp_path, deluck=True, local=True)
    assert later == match("hasty", WEAK, 40, deluck=True)
    assert replace(later, adjusted=None) == raw
    assert before.items() <= snapshot(tmp_path).items()
    longer = rackmill.match(pairs=60, out=tmp_path, local=True)
    assert longer == match("hasty", WEAK, 60, deluck=True)


def test_kept_games_are_not_played_again(match, tmp_path, monkeypatch):
    match(first_move, WEAK, 20, out=tmp_path, keep_games=True)
    monkeypatch.setattr("workers.scrabble.games.game_rows", None)
    assert match(first_move, WEAK, 20, out=tmp_path, deluck=True).adjusted.ci95 > 0


def test_games_that_are_gone_and_may_not_repeat_are_refused(match, tmp_path):
    raw = match(first_move, WEAK, 4, out=tmp_path)
    with pytest.raises(rackmill.RackmillError, match="did not keep its games"):
        match(first_move, WEAK, 4, out=tmp_path, deluck=True)
    assert match(first_move, WEAK, 4, out=tmp_path) == raw


def fickle(positions):
    return [secrets.choice(position.moves(3)) for position in positions]


def test_luck_is_never_joined_to_the_results_of_other_games(match, tmp_path):
    def luck():
        return rows_of(tmp_path, "luck")["luck"].to_pylist()

    match(fickle, "hasty", 4, out=tmp_path, deluck=True)
    first_luck = luck()
    shutil.rmtree(tmp_path / "results")  # as if it was killed between the two files
    match(fickle, "hasty", 4, out=tmp_path)
    assert luck() != first_luck

    (file,) = tmp_path.glob("luck/*.parquet")
    file.unlink()
    with pytest.raises(rackmill.RackmillError, match=f"delete .*/results/{file.name} to replace"):
        match(fickle, "hasty", 4, out=tmp_path)
    (tmp_path / "results" / file.name).unlink()
    assert match(fickle, "hasty", 4, out=tmp_path).adjusted


def test_a_match_keeps_its_judge(match, toy, tmp_path):
    judge, out = write_native_net(tmp_path / "judge.rmnet", toy), tmp_path / "match"
    match("hasty", WEAK, 10, out=out, deluck=True, judge=judge)
    wanted = match("hasty", WEAK, 20, deluck=True, judge=judge)
    judge.unlink()
    assert rackmill.match(pairs=20, out=out, local=True) == wanted
    with pytest.raises(
        rackmill.RackmillError, match=r"judged by .*judge.rmnet .*; leave out --judge"
    ):
        rackmill.match(out=out, deluck=True, judge="table", local=True)


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        (("hasty", "hasty"), {"judge": "table"}, "--judge needs --deluck"),
        (("hasty", "hasty"), {"deluck": True, "judge": "net.onnx"}, "FILE.rmnet or table"),
        (("random", "random"), {"deluck": True}, "--deluck is for Scrabble"),
    ],
)
def test_bad_options_are_refused(players, options, message):
    with pytest.raises(rackmill.RackmillError, match=message):
        rackmill.match(*players, 2, local=True, **options)


def test_a_sequential_test_uses_the_adjusted_scores_if_the_match_began_with_them(match, tmp_path):
    raw = match("hasty", WEAK, 500, sprt=0.54, out=tmp_path / "raw")
    adjusted = match("hasty", WEAK, 500, sprt=0.54, out=tmp_path / "adjusted", deluck=True)
    results, luck = (rows_of(tmp_path / "adjusted", name) for name in ("results", "luck"))
    won = (np.sign(results["score"].to_numpy() - results["opponent_score"].to_numpy()) + 1) / 2
    scores = (won - luck["luck"].to_numpy()).reshape(-1, 2).mean(axis=1)
    assert SequentialTest(0.54).add(scores) == (adjusted.pairs, adjusted.verdict)
    assert adjusted.pairs != raw.pairs
    later = rackmill.match(out=tmp_path / "raw", deluck=True, local=True)
    assert replace(later, adjusted=None) == raw


def test_damaged_luck_is_found_and_measured_again(match, tmp_path):
    wanted = match("hasty", WEAK, 10, out=tmp_path, deluck=True)
    (file,) = tmp_path.glob("luck/*.parquet")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(rackmill.RackmillError, match=f"rackmill verify {tmp_path} --repair"):
        rackmill.match(out=tmp_path, local=True)
    assert list(rackmill.verify(tmp_path, local=True).problems) == [f"luck/{file.name}"]
    assert list(rackmill.verify(tmp_path, repair=True, local=True).repairs) == [f"luck/{file.name}"]
    assert rackmill.match(out=tmp_path, local=True) == wanted


def test_a_version_1_luck_table_opens_and_grows(tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/luck-v1", tmp_path / "match")
    before = snapshot(folder)
    found = rackmill.match(out=folder, local=True).adjusted
    assert snapshot(folder) == before
    assert (found.win_rate, found.luck) == pytest.approx((0.8825, -0.2158), abs=1e-4)
    assert rackmill.match(pairs=9, out=folder, local=True).adjusted.luck != found.luck


def test_a_tournament_is_rated_on_the_adjusted_scores(match, toy_options, tmp_path):
    options = {"seed": 1000, "local": True, "out": tmp_path} | toy_options
    raw = rackmill.tournament(["hasty", WEAK], 40, **options)
    found = rackmill.tournament(out=tmp_path, deluck=True, local=True)
    wanted = match("hasty", WEAK, 40, deluck=True)
    assert (raw.adjusted, found.adjusted) == (False, True)
    assert raw.standings[0].win_rates[WEAK] == wanted.win_rate
    assert found.standings[0].win_rates[WEAK] == pytest.approx(wanted.adjusted.win_rate)
    assert "Adjusted win rates" in Path(rackmill.report(tmp_path)).read_text()


def test_a_tournament_is_adjusted_whole_or_not_at_all(toy_options, tmp_path):
    options = {"pairs": 4, "seed": 1000, "local": True, "out": tmp_path} | toy_options
    rackmill.tournament(["hasty", "hasty:endgame=1", WEAK, first_move], **options)
    before = snapshot(tmp_path)
    with pytest.raises(rackmill.RackmillError, match="did not keep its games"):
        rackmill.tournament(["hasty", "hasty:endgame=1", first_move], deluck=True, **options)
    assert snapshot(tmp_path) == before
    rackmill.tournament(["hasty", WEAK], deluck=True, **options)
    assert rackmill.tournament(["hasty", "hasty:endgame=1", WEAK], **options).adjusted


def test_info_and_comparisons_show_the_adjusted_rate(match, tmp_path):
    found = match("hasty", WEAK, 40, out=tmp_path / "a", deluck=True).adjusted
    match("hasty", WEAK, 2, out=tmp_path / "b")
    page = rackmill.report([tmp_path / "a", tmp_path / "b"], tmp_path / "both.html")
    for text in (run("info", tmp_path / "a").stdout, Path(page).read_text()):
        assert f"adjusted {found.win_rate:.2%}" in text


def test_a_gate_goes_by_the_adjusted_rates(match):
    sample = replace(match("hasty", "hasty", 2, deluck=True), pairs=9000, win_rate=0.505, ci95=0.01)
    clear = replace(sample.adjusted, win_rate=0.507, ci95=0.005)
    assert why_not_above_parent(replace(sample, adjusted=None))
    assert why_not_above_parent(replace(sample, adjusted=clear)) is None
    parent = {"win_rate": 0.57, "ci95": 0.01}
    ours = {"win_rate": 0.57, "ci95": 0.01, "adjusted": {"win_rate": 0.55, "ci95": 0.005}}
    assert "it won 55.00%, and its parent 57.00%" in why_below_parent("hasty", ours, parent)


def test_a_recipe_adjusts_its_matches(toy_options, tmp_path):
    changes = {"gen.games": 100, "train.steps": 2, "train.batch_size": 16, "match.pairs": 10}
    changes |= {"match.deluck": True, "match.judge": "table"}
    (net,) = rackmill.run("quick", tmp_path, changes=changes, local=True, **toy_options).nets
    assert net.against["hasty"].adjusted.judge == "table"
    assert "pairs, adjusted" in (tmp_path / "report.html").read_text()


def test_a_review_gives_the_luck_of_the_racks_that_it_is_shown(tmp_path):
    (tmp_path / "game.gcg").write_text(
        ">Ann: IITUUVW 8G IT +4 4\n>Bob: OX 9G OX +26 26\n"
        ">Ann: ??IUUVW -UUVW +0 4\n>Bob: AEIIUUW -IUUW +0 26\n"
    )
    review = rackmill.Analyzer().analyze_game(tmp_path / "game.gcg", iterations=4)
    poor_rack, hidden, two_blanks, after_hidden = (turn.luck for turn in review.turns)
    assert two_blanks > 0.1
    assert poor_rack < -0.03
    assert hidden is after_hidden is None
    assert review.luck == (pytest.approx(two_blanks + poor_rack), None)
    text = run("analyze", tmp_path / "game.gcg", "--iterations", 4).stdout
    assert f"win points lost, {100 * review.luck[0]:+.1f} from luck" in text
    assert "luck not all recorded" in text
