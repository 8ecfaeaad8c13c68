import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import rackmill
from tests.support import naive
from tests.support.helpers import REPOSITORY, refusal, rows_of, run, snapshot, write_native_net
from tests.support.toy_nets import SCORE, sensible_net, write_net
from workers.match_statistics import Score, SequentialTest

WEAK = "softmax:temperature=20,bag=0"


def match(*arguments, **options):
    return rackmill.match(*arguments, **{"seed": 1, "local": True} | options)


def test_equal_players_split_every_pair():
    result = json.loads(run("match", "hasty", "hasty", "--pairs", 600, "--json").stdout)
    expected = {"pairs": 600, "win_rate": 0.5, "ci95": 0, "swept": 0, "lost": 0, "spread": 0}
    assert expected.items() <= result.items()
    assert match("softmax", "softmax", 100, opening_plies=2, endgame_plies=2).ci95 == 0


def test_weak_players_lose(tmp_path):
    result = match(WEAK, "hasty", 100)
    assert result.win_rate + result.ci95 < 0.3
    backwards = write_net(tmp_path / "backwards.onnx", {SCORE: -0.4})
    sensible = sensible_net(tmp_path / "sensible.onnx")
    assert match(f"net:{backwards},top=8", f"net:{sensible},top=8", 12).win_rate < 0.2


def test_the_figures_follow_from_the_kept_games(tmp_path):
    result = match("softmax:temperature=4", "hasty", 150, out=tmp_path, keep_games=True)
    assert rackmill.verify(tmp_path / "dataset", local=True).ok
    games, scores, bingos = rows_of(tmp_path / "dataset").to_pylist(), [], Counter()
    for game in games:
        seat = game["game_number"] % 2
        finals = game["first_score"], game["second_score"]
        scores.append((finals[seat], finals[1 - seat]))
        for turn, move in enumerate(naive.moves_of(game)):
            bingos[turn % 2 != seat] += len(naive.placed_by(move)) == 7
    assert all(a["rack"][:2] == b["rack"][:2] for a, b in zip(games[::2], games[1::2], strict=True))
    worth = [1 if ours > theirs else 0.5 * (ours == theirs) for ours, theirs in scores]
    pairs = np.reshape(worth, (-1, 2)).mean(axis=1)
    assert result.win_rate == pytest.approx(pairs.mean())
    assert result.ci95 == pytest.approx(1.96 * pairs.std(ddof=1) / 150**0.5)
    assert (result.swept, result.lost) == (sum(pairs == 1), sum(pairs == 0))
    assert result.mean_scores == pytest.approx(np.mean(scores, axis=0))
    assert result.spread == pytest.approx(result.mean_scores[0] - result.mean_scores[1])
    assert result.bingos == pytest.approx((bingos[False] / 300, bingos[True] / 300))


def test_a_match_resumes_and_extends(tmp_path):
    match("softmax", "hasty", 30, out=tmp_path)
    whole = match("softmax", "hasty", 70, out=tmp_path, seed=None)
    assert whole == match("softmax", "hasty", 70)
    before, rows = snapshot(tmp_path), rows_of(tmp_path, "results")
    (lost := min((tmp_path / "results").iterdir())).unlink()
    assert match("softmax", "hasty", 70, out=tmp_path) == whole
    assert rows_of(tmp_path, "results") == rows
    assert snapshot(tmp_path) == before | {lost: lost.read_bytes()}  # its times are new
    assert match("softmax", "hasty", 45, out=tmp_path) == match("softmax", "hasty", 45)
    assert "made with opponent hasty" in refusal(
        "match", "softmax", WEAK, "--pairs", 9, "--out", tmp_path
    )


def test_the_sequential_test_stops_at_the_same_pair_on_any_number_of_workers():
    one, two = (
        match("hasty", "softmax:temperature=6", 10**5, sprt=0.55, workers=n) for n in (1, 2)
    )
    assert one == two
    assert (one.verdict, one.pairs < 500) == ("better", True)
    assert match("hasty", "hasty", 300, sprt=0.55).verdict == "not better"
    assert match("hasty", WEAK, 20, sprt=0.55).verdict == "undecided"


def simulated_pairs(rng, win_rate, shape):
    """About 60% of real pairs split."""
    edge = win_rate - 0.5
    return rng.choice([0, 0.5, 1], shape, p=[0.2 - edge, 0.6, 0.2 + edge])


def test_the_interval_covers_the_truth_19_times_in_20():
    matches = simulated_pairs(np.random.default_rng(1), 0.56, (4000, 400))
    covered = [abs(scores.mean() - 0.56) <= Score.of(scores).ci95 for scores in matches]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(("truth", "wrong"), [(0.5, "better"), (0.52, "not better")])
def test_the_sequential_test_errs_about_one_time_in_20(truth, wrong):
    rng, verdicts = np.random.default_rng(2), []
    for _ in range(3000):
        test, stop = SequentialTest(0.52), None
        while not stop:
            stop = test.add(simulated_pairs(rng, truth, 500))
        verdicts.append(stop.verdict)
    assert 0.03 < verdicts.count(wrong) / 3000 < 0.06


def test_a_version_1_match_opens_whole(tmp_path):
    samples = shutil.copytree(REPOSITORY / "tests/samples", tmp_path / "samples")
    files = {
        role: samples / f"dataset-v1/assets/small.{kind}"
        for role, kind in [("lexicon", "kwg"), ("tiles", "csv")]
    }
    before = snapshot(samples)
    assert match("softmax", "hasty", 5, out=samples / "match-v1", **files).pairs == 5
    assert snapshot(samples) == before
    assert match(f"net:{samples}/model-v1.onnx", "hasty", 1, **files).pairs == 1


def test_a_new_match_needs_its_players_and_pairs_and_has_no_plies(toy_options, tmp_path):
    with pytest.raises(rackmill.RackmillError, match="name two players"):
        rackmill.match("hasty", pairs=1, out=tmp_path / "m", local=True)
    with pytest.raises(rackmill.RackmillError, match="with --pairs"):
        rackmill.match("hasty", "hasty", out=tmp_path / "m", local=True)
    options = {"seed": 1, "local": True, **toy_options}
    usual = rackmill.match("softmax", "hasty", 40, **options)
    assert usual == rackmill.match(
        "softmax", "hasty", 40, opening_plies=0, endgame_plies=0, **options
    )
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize("kind", ["native", "transformer"])
def test_a_match_resumes_from_its_folder_alone(toy, toy_options, tmp_path, kind):
    out, options = tmp_path / "match", {"opening_plies": 1, "endgame_plies": 1, "sprt": 0.9}
    if kind == "native":
        net = write_native_net(tmp_path / "net.rmnet", toy)
        leaves = shutil.copy(toy_options["lexicon"].with_suffix(".klv2"), tmp_path / "own.klv2")
        options |= toy_options | {"opponent_leaves": leaves}
    else:
        net = sensible_net(tmp_path / "net.onnx")
    whole = rackmill.match(f"net:{net},top=2", "softmax", 6, out=out, local=True, **options)
    min(out.glob("results/*")).unlink()
    if kind == "native":
        net.unlink()
        leaves.unlink()
    assert rackmill.match(out=out, local=True) == whole
    with pytest.raises(rackmill.RackmillError, match="endgame-plies 1, not 0"):
        rackmill.match(out=out, endgame_plies=0, local=True)


def test_a_test_that_was_dropped_does_not_come_back(toy_options, tmp_path):
    stopped = match(WEAK, "hasty", 1000, sprt=0.9, out=tmp_path, **toy_options)
    assert match(out=tmp_path) == stopped
    assert match(pairs=1500, out=tmp_path) == match(out=tmp_path) != stopped


def test_the_score_shows_while_it_runs_and_in_info_and_the_report(toy_options, tmp_path):
    files = [f"--{name}={path}" for name, path in toy_options.items()]
    played = run("match", "softmax", "hasty", "--pairs", 60, "--out", tmp_path, "--local", *files)
    (score,) = re.findall(r"win rate +(\S+% \+/- \S+ \(95%\))", played.stdout)
    assert re.search(rf"120 of 120 games.*win rate {re.escape(score)}", played.stderr)
    assert f"win rate {score}" in run("info", tmp_path).stdout
    assert score in Path(rackmill.report(tmp_path)).read_text()
    assert run("match", "--out", tmp_path, "--local").stdout.endswith(
        played.stdout.partition("\n")[2]
    )


@pytest.mark.parametrize(
    ("player", "cure"),
    [
        ("hasty:endgame=2,until=7,then=hasty", "give endgame=N to the last player"),
        ("hasty:until=67,then=softmax:temperature=5", "lower its bag=N"),
    ],
)
def test_an_option_that_a_handover_leaves_unused_is_refused(player, cure):
    with pytest.raises(rackmill.RackmillError, match=cure):
        rackmill.match(player, "hasty", 1, local=True)
