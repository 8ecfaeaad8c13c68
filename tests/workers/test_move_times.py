"""Each side's CPU time a move, as a match reports it."""

import shutil
import time
from pathlib import Path

import pytest

import rackmill
from engine.move_clock import MoveClock, charge_elsewhere, seconds_a_move
from tests.chess.support import write_engine
from tests.support import magpie_stand_in
from tests.support.helpers import REPOSITORY
from tests.support.toy_nets import sensible_net
from workers.scrabble.magpie.installation import Installation

SPIN = "end = time.process_time() + 0.002; list(iter(lambda: time.process_time() > end, True))"


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def times(*players, **options):
    return rackmill.match(*players, 1, seed=1, local=True, **options).cpu_seconds_a_move


def test_the_core_charges_each_side_for_its_own_moves():
    net, hasty = times("net:starter", "hasty")
    assert net > 2 * hasty > 0
    hasty, net = times("hasty", "net:starter")
    assert net > 2 * hasty > 0


def test_a_python_player_is_charged_for_work_and_not_for_waiting(toy_options):
    def busy(positions):
        spin(0.01 * len(positions))
        return ["pass"] * len(positions)

    def sleepy(positions):
        time.sleep(0.02)
        return ["pass"] * len(positions)

    working, waiting = times(busy, sleepy, **toy_options)
    assert 0.01 < working < 0.015
    assert waiting < 0.005


def test_a_net_on_the_cpu_is_charged(tmp_path, monkeypatch):
    from onnxruntime import InferenceSession

    def slow_run(session, *arguments, run=InferenceSession.run):
        spin(0.005)
        return run(session, *arguments)

    monkeypatch.setattr(InferenceSession, "run", slow_run)
    hasty, net = times("hasty", f"net:{sensible_net(tmp_path / 'net.onnx')},top=2")
    assert hasty < 0.002 < net


def test_an_engine_is_charged_for_its_process_unless_that_starts_another(tmp_path):
    engine = write_engine(tmp_path / "engine", SPIN)
    wrapper = write_engine(tmp_path / "inner", "pass").with_name("wrapper")
    wrapper.write_text(f"#!/bin/sh\n{tmp_path}/inner\nexit\n")
    wrapper.chmod(0o755)
    measured, hidden = times(f"uci:{engine},depth=1", f"uci:{wrapper},depth=1")
    assert 0.002 < measured < 0.05
    assert hidden is None


def test_magpie_is_charged_for_its_moves_and_not_for_loading(tmp_path, toy_options, monkeypatch):
    def slow_folder(*arguments, usual=Installation.folder_for):
        spin(0.5)
        return usual(*arguments)

    monkeypatch.setattr(Installation, "folder_for", slow_folder)
    magpie, _ = times(f"magpie:{magpie_stand_in.install(tmp_path)}", "hasty", **toy_options)
    assert 0 < magpie < 0.02


def test_work_that_cannot_be_measured_leaves_only_its_own_side_without_a_time():
    clock = MoveClock()
    for side, seconds in [(0, 3.0), (0, None), (1, 3.0)]:
        clock.call(side, 2, charge_elsewhere, seconds)
    unknown, known = clock.totals()
    assert seconds_a_move([unknown]) is None
    assert seconds_a_move([unknown, known]) == pytest.approx(1.5, abs=0.01)


def test_a_match_from_an_older_release_has_no_times(tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/chess-v1/match", tmp_path / "match")
    assert "<td>not measured</td>" in Path(rackmill.report(folder)).read_text()
