"""The programs in examples/, run small."""

import ast
import re
import signal
import subprocess
import sys
from collections import defaultdict
from statistics import fmean

import psutil
import pytest

import rackmill
from schemas.stores.locations import open_store
from tests.support.helpers import REPOSITORY, is_working, rows_of, run, wait_until
from trainer.checkpoints import latest_checkpoint, load_checkpoint

EXAMPLES = REPOSITORY / "examples"


def output_of(name, *arguments, cwd):
    return run(EXAMPLES / name, *arguments, command=[sys.executable], cwd=cwd).stdout


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.name)
def test_each_is_short_and_uses_only_public_names(file):
    text = file.read_text()
    assert len(text.splitlines()) < 40
    imported = {n.names[0].name for n in ast.walk(ast.parse(text)) if isinstance(n, ast.Import)}
    assert imported <= {*sys.stdlib_module_names, "torch", "duckdb", "rackmill"}
    assert set(re.findall(r"^from (\w+)", text, re.MULTILINE)) <= {"torch"}
    assert set(re.findall(r"rackmill\.(\w+)", text)) <= set(dir(rackmill))


def test_two_nets_differ_in_their_placement_heads_and_share_a_report(tmp_path):
    output_of("placement_heads.py", 300, 3, 30, cwd=tmp_path)
    kept, removed = (load_checkpoint(tmp_path / f"{n}-maps/base/run") for n in ("with", "without"))
    assert kept.losses.keys() - removed.losses.keys() == {
        "opp_next",
        "self_next",
        "opp_win",
        "self_win",
    }
    page = (tmp_path / "placement-heads.html").read_text()
    assert len(re.findall(r"% \+/- [\d.]+ \(95%\)", page)) == 2
    for text in ("with-maps/base/against-hasty", "without-maps/base", "base/net.onnx ("):
        assert text in page
    assert not (tmp_path / "with-maps/base/games").exists()


def test_the_cnn_is_killed_on_two_ranks_and_goes_on_to_a_match(tmp_path):
    size, folder = (300, 80, 2, 1, 8), open_store(tmp_path / "cnn")
    first = subprocess.Popen([sys.executable, EXAMPLES / "cnn.py", *map(str, size)], cwd=tmp_path)
    try:
        wait_until(lambda: folder.entries("checkpoints") or first.poll() is not None, 300)
        children = psutil.Process(first.pid).children(recursive=True)
    finally:
        first.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_working, children)))
    before = latest_checkpoint(folder)
    assert not before.finished
    assert "pairs=2," in output_of("cnn.py", *size, cwd=tmp_path)
    after = latest_checkpoint(folder)
    assert (after.step, after.history["training"][0]) == (80, before.history["training"][0])
    assert rackmill.info(tmp_path / "cnn.onnx").outputs == ["value", "spread"]


def test_a_python_player_meets_hasty_on_ray(tmp_path):
    found = re.fullmatch(
        r"python:careful wins (.*)% \+/- (.*)\n", output_of("careful_player.py", 60, cwd=tmp_path)
    )
    assert 35 < float(found[1]) < 65
    assert float(found[2]) > 0  # two equal players would split every pair


def test_a_native_net_is_distilled_from_a_transformer(tmp_path):
    assert "pairs=2," in output_of("distil.py", 300, 12, 2, cwd=tmp_path)
    first, *_, last = load_checkpoint(tmp_path / "student").history["held_out"]
    assert list(last["losses"]) == ["teacher", "spread", "next_scores"]
    assert last["losses"]["teacher"] < first["losses"]["teacher"]


@pytest.mark.slow
def test_the_starter_is_tuned_on_another_loss(tmp_path):
    assert "pairs=2," in output_of("own_loss.py", 100, 3, 2, cwd=tmp_path)
    assert rackmill.info(tmp_path / "brier.rmnet").identity != rackmill.info("starter").identity


def test_duckdb_ranks_single_tile_leaves(tmp_path):
    rows = re.findall(
        r"│ (\S) +│ +(\d+) │ +([\d.]+) │", output_of("single_tile_leaves.py", 600, cwd=tmp_path)
    )
    results = defaultdict(list)
    for turn in rows_of(tmp_path / "games", "labels/turns").to_pylist():
        if len(turn["leave"]) == 1 and turn["bag"] and not turn["sampled"]:
            results[turn["leave"]].append(turn["result"])
    assert len(rows) == len(results) > 20
    for tile, turns, rate in rows:
        assert int(turns) == len(results[tile])
        assert float(rate) == pytest.approx(100 * fmean(results[tile]), abs=0.051)
