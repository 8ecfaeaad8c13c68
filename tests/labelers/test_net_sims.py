"""Sims that use a net."""

import json

import numpy as np
import pytest

import rackmill
from engine.scrabble.advisers import Adviser
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.players import STARTER
from engine.scrabble.position import Situation
from engine.scrabble.sim import SimSettings, Simulator, labelled_moves
from engine.scrabble.wins import WinTable
from tests.support.helpers import positions, refusal, rows_of, run, write_native_net
from tests.support.toy_nets import SCORE, write_net
from workers.scrabble.nets import open_net

QUICK = {"plies": 2, "candidates": 3, "iterations": 6, "seed": 1}


def labelled(dataset, name, positions=20, **options):
    rackmill.sim(dataset, positions, name=name, **{"local": True} | QUICK | options)
    return rows_of(dataset, f"labels/{name}")


@pytest.mark.parametrize("local", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["native", "transformer"])
def test_labels_are_the_same_on_any_number_of_workers(dataset, tmp_path, kind, local):
    net = {"model": STARTER, "model_use": "play"}
    if kind == "transformer":
        net = {"model": write_net(tmp_path / "net.onnx", {SCORE: 0.4})}
    one = labelled(dataset, "one", workers=1, **net)
    assert one == labelled(dataset, "two", workers=2, local=local, **net)


def test_each_use_changes_what_it_should(dataset, builtin):
    plain = labelled(dataset, "plain").to_pylist()
    picks, judges, plays = (
        labelled(dataset, use, model=STARTER, model_use=use).to_pylist()
        for use in ("candidates", "judge", "play")
    )
    adviser = Adviser(builtin, open_net(STARTER, builtin).native)

    def wins(label):
        return dict(zip(label["move"], label["win"], strict=True))

    for without, label, *others in zip(plain, picks, judges, plays, strict=True):
        situation, moves = labelled_moves(builtin.tiles, label)
        wanted = {each.move.text: each.move.equity for each in adviser.candidates(situation, 3)}
        if wanted:
            assert {move.text: move.equity for move in moves} == pytest.approx(wanted, abs=1e-4)
        assert all(set(other["move"]) == set(label["move"]) for other in others)
        for move in wins(label).keys() & wins(without).keys():
            assert wins(label)[move] == wins(without)[move]
    for simpler, richer in ((plain, picks), (picks, judges), (judges, plays)):
        assert sum(wins(a) != wins(b) for a, b in zip(simpler, richer, strict=True)) >= 5


@pytest.mark.parametrize("plies", [1, 2])
def test_the_net_and_the_table_judge_for_the_same_player(builtin, plies):
    simulator = Simulator(builtin, WinTable.load(), net=open_net(STARTER, builtin).native)
    by_table, by_net = (
        np.array(
            [
                (each.win, each.equity)
                for position in positions(builtin, 3)
                for each in simulator.run(
                    Situation(position), SimSettings(plies, 1, 24, model_use=use), 0
                )
            ]
        )
        for use in (None, "judge")
    )
    assert abs(by_table[:, 0] - by_net[:, 0]).mean() < 0.05
    assert np.corrcoef(by_table[:, 1], by_net[:, 1])[0, 1] > 0.8


def test_labels_record_their_net_and_go_on_with_no_other(dataset, builtin, tmp_path):
    file = write_native_net(tmp_path / "mine.rmnet", builtin)
    whole = labelled(dataset, "whole", model=file)
    labelled(dataset, "sim", 8, model=file)
    stored = json.loads((dataset / "labels/sim/sim.json").read_text())["recipe"]
    assert (stored["model"], stored["model_use"]) == (
        open_net(str(file), builtin).identity,
        "judge",
    )
    file.unlink()
    assert labelled(dataset, "sim") == whole
    assert rackmill.verify(dataset, local=True).ok

    transformer = write_net(tmp_path / "net.onnx", {SCORE: 0.4})
    labelled(dataset, "plain", 2)
    labelled(dataset, "outside", 2, model=transformer)
    for name, options, cause in [
        ("sim", {"model": STARTER}, r"made with model .*mine\.rmnet \(\w{8}\), not starter"),
        ("sim", {"model_use": "play"}, "model-use judge, not play"),
        ("plain", {"model": transformer}, r"model unset, not .*\.onnx \("),
        ("outside", {}, "name it again, as --model"),
        ("new", {"model_use": "judge"}, "--model-use needs --model"),
        ("new", {"model": transformer, "model_use": "judge"}, "use --model-use candidates"),
    ]:
        with pytest.raises(rackmill.RackmillError, match=cause):
            labelled(dataset, name, **options)
    assert not (dataset / "labels/new").exists()


def test_a_transformer_picks_the_candidates_of_analyze(builtin, tmp_path):
    shy = write_net(tmp_path / "shy.onnx", {SCORE: -0.4})
    cgp = format_cgp(positions(builtin, 1)[5], builtin.tiles)

    def moves(*options):
        job = "analyze", "-", "--top", 3, "--json", *options
        return json.loads(run(*job, input=cgp).stdout)["moves"]

    simmed = moves("--model", shy, "--sim-plies", 1, "--iterations", 5)
    assert {move["move"] for move in simmed} == {move["move"] for move in moves("--model", shy)}
    assert all(move["static_rank"] > 3 and move["iterations"] == 5 for move in simmed)
    assert "needs --model" in refusal(
        "analyze", "-", "--sim-plies", 1, "--model-use", "play", input=cgp
    )


def test_a_sim_with_a_net_can_be_priced(dataset):
    options = {"plies": 1, "iterations": 4, "pilot_seconds": 0.2}
    assert rackmill.plan_sim(dataset, 1000, model=STARTER, **options).hours > 0
