"""An option that a job would not use is refused, before anything is written."""

import shutil

import pytest

import rackmill
from rackmill.api.serving import lay_out
from schemas.scrabble.model import TRANSFORMER
from tests.support.helpers import REPOSITORY, snapshot
from tests.support.toy_nets import sensible_net
from workers.nets.onnx_model import OnnxModel


@pytest.mark.parametrize("turns", ["one", "all"])
def test_the_table_of_turns_takes_no_choice_of_turns(dataset, turns):
    with pytest.raises(rackmill.RackmillError, match="leave out --turns"):
        rackmill.label(dataset, table="turns", turns=turns, local=True)


def test_a_net_that_judges_takes_no_win_table(dataset, tmp_path):
    table, before = rackmill.win_table(dataset, tmp_path / "wins.csv"), snapshot(dataset)
    options = {"win_table": table, "iterations": 2}
    with pytest.raises(rackmill.RackmillError, match="leave out --win-table"):
        rackmill.sim(dataset, 1, model="starter", local=True, **options)
    assert snapshot(dataset) == before
    analyzer = rackmill.Analyzer(model="starter")
    with pytest.raises(rackmill.RackmillError, match="leave out --win-table"):
        analyzer.analyze_turn(dataset, 0, 3, sim_plies=1, **options)
    assert analyzer.analyze_turn(dataset, 0, 3, sim_plies=1, model_use="candidates", **options)


def test_a_review_by_the_net_takes_no_workers(pristine_dataset):
    with pytest.raises(rackmill.RackmillError, match="--workers need --sim-plies"):
        rackmill.Analyzer(model="starter").analyze_game(pristine_dataset, workers=2)


def test_a_named_move_is_simulated_beside_all_the_others():
    cgp = f"{'/'.join(['15'] * 15)} AERST??/ 0/0 0"
    found = rackmill.Analyzer().analyze(cgp, top=None, moves=["pass"], sim_plies=1, iterations=2)
    assert len(found.moves) == 1001
    assert "pass" in {each.move for each in found.moves}


@pytest.mark.parametrize("name", ["match-v1", "sim-v1"])
def test_only_a_dataset_is_sampled(tmp_path, name):
    folder = shutil.copytree(REPOSITORY / "tests/samples" / name, tmp_path / name)
    with pytest.raises(rackmill.RackmillError, match="--sample is for a dataset"):
        rackmill.verify(folder, sample=1, local=True)


@pytest.mark.parametrize(
    ("option", "cure"),
    [({"workers": 3}, "give --workers 2"), ({"address": "127.0.0.1:1"}, "leave out --address")],
)
def test_torchrun_alone_decides_the_ranks(pristine_dataset, tmp_path, monkeypatch, option, cure):
    for name in ("TORCHELASTIC_RUN_ID", "RANK", "LOCAL_WORLD_SIZE", "WORLD_SIZE"):
        monkeypatch.setenv(name, "0" if name == "RANK" else "2")
    with pytest.raises(rackmill.RackmillError, match=cure):
        rackmill.train(pristine_dataset, tmp_path / "run", **option)
    assert not list(tmp_path.iterdir())


def test_another_batch_limit_builds_the_tensorrt_engine_again(tmp_path):
    data = sensible_net(tmp_path / "net.onnx").read_bytes()
    model = OnnxModel.from_bytes("net.onnx", data, TRANSFORMER)
    lay_out(model, tmp_path / "models", "tensorrt", 64)
    (tmp_path / "models/net/1/model.plan").write_bytes(b"engine")
    assert not lay_out(model, tmp_path / "models", "tensorrt", 64).needs_engine
    assert lay_out(model, tmp_path / "models", "tensorrt", 640).needs_engine
