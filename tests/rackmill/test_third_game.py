"""A package adds a game through one entry point, and the jobs take it up."""

import json
from functools import partial

import pytest

from tests.support.helpers import REPOSITORY, refusal, run

WITH_NIM = {"PYTHONPATH": str(REPOSITORY / "tests/support/toy_game")}


@pytest.mark.parametrize("where", [["--local"], pytest.param([], marks=pytest.mark.slow)])
def test_it_goes_through_gen_match_show_and_report(tmp_path, where):
    rackmill = partial(run, env=WITH_NIM, cwd=tmp_path)
    rackmill("gen", "--player", "perfect", "--stones", 9, "--games", 30, "--out", "games", *where)
    assert rackmill("show", "games", 7).stdout == "o o ooo o ooo\n"
    assert "30 games checked" in rackmill("verify", "games", "--local").stdout
    rackmill("report", "games")
    assert "Turns of Nim" in (tmp_path / "games/report.html").read_text()

    job = "match", "perfect", "careless", "--pairs", 50, "--seed", 1, "--out", "match", "--json"
    result = json.loads(rackmill(*job, *where).stdout)
    assert result["wins"] > 90
    assert not {"spread", "bingos", "endings"} & result.keys()
    rackmill("report", "match")
    assert f"{result['win_rate']:.2%}" in (tmp_path / "match/report.html").read_text()
    assert "install the package that adds that game" in refusal("info", "games", cwd=tmp_path)
    training = "train", "games", "--out", "run", "--local"
    assert "and Nim has none" in refusal(*training, env=WITH_NIM, cwd=tmp_path)


def test_a_game_refuses_the_options_of_another():
    job = "match", "--pairs", 1, "--local"
    said = refusal(*job, "perfect", "careless", "--lexicon", "builtin", env=WITH_NIM)
    assert "--lexicon is for Scrabble, and this is Nim" in said
    said = refusal(*job, "hasty", "hasty", "--stones", 3, env=WITH_NIM)
    assert "--stones is for Nim, and this is Scrabble" in said
