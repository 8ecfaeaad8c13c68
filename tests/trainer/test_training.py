import json
import shutil
import signal
import sys
import time

import numpy as np
import onnx
import onnxruntime
import psutil
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import rackmill
from tests.support.helpers import (
    REPOSITORY,
    actors_of,
    assert_only_loopback,
    free_port,
    is_working,
    refusal,
    run,
    start,
    wait_until,
)
from trainer import loop
from trainer.checkpoints import load_checkpoint
from trainer.learner import Learner

# AdamW, since Muon's half-precision steps magnify the rounding that differs between ranks.
RECIPE = {"preset": "tiny", "optimizer": "adamw", "batch_size": 16, "steps": 30, "seed": 1}


def train(dataset, out, **options):
    return rackmill.train(dataset, out, local=True, **RECIPE | options)


def command(dataset, out, *options):
    usual = {f"--{key.replace('_', '-')}": value for key, value in RECIPE.items()}
    flags = [part for flag in usual if flag not in options for part in (flag, usual[flag])]
    return "train", dataset, "--out", out, *flags, "--checkpoint-seconds", 0, *options


def assert_same_net(first, second, tolerance):
    first, second = load_checkpoint(first), load_checkpoint(second)
    assert (first.step, first.finished) == (second.step, True)
    assert first.head_weights == pytest.approx(second.head_weights, rel=tolerance * 100, abs=0)
    gaps = np.concatenate([abs(first.net[name] - second.net[name]).ravel() for name in first.net])
    # Where a gradient is nothing but rounding, as for attention's key biases, AdamW still takes
    # a full step, so a few weights may stray further. Other rows would move them all by 1e-3.
    assert np.quantile(gaps, 0.99) <= tolerance
    assert gaps.max() <= 1000 * tolerance


@pytest.fixture(scope="module")
def unbroken(pristine_dataset, tmp_path_factory):
    return train(pristine_dataset, tmp_path_factory.mktemp("unbroken")).path


def fail_at(monkeypatch, step, action):
    """Calls `action(learner)` before the given step of the next run."""
    original, calls = Learner.step, iter(range(10**6))

    def step_or_fail(learner, *arguments):
        if next(calls) == step:
            action(learner)
        return original(learner, *arguments)

    monkeypatch.setattr(Learner, "step", step_or_fail)


def interrupt(_):
    raise KeyboardInterrupt


def test_accumulation_changes_nothing(pristine_dataset, unbroken, tmp_path):
    assert_same_net(train(pristine_dataset, tmp_path, accumulate=3).path, unbroken, 1e-5)


def test_muon_resumes_exactly_though_the_dataset_grew(dataset, tmp_path, monkeypatch):
    whole = train(dataset, tmp_path / "whole", optimizer="muon")
    fail_at(monkeypatch, 11, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path / "parts", optimizer="muon", checkpoint_seconds=0)
    rackmill.generate(dataset, 400, local=True)
    resumed = rackmill.train(dataset, tmp_path / "parts", local=True)
    assert_same_net(resumed.path, whole.path, 0)
    assert len(list((tmp_path / "parts/checkpoints").iterdir())) == 2


@pytest.mark.slow
def test_a_run_killed_on_two_ranks_resumes_on_one(pristine_dataset, unbroken, tmp_path):
    process = start(*command(pristine_dataset, tmp_path, "--local", "--workers", 2))
    wait_until(lambda: list(tmp_path.glob("checkpoints/00000001?.*")))
    ranks = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGKILL)
    process.wait()
    wait_until(lambda: not any(map(is_working, ranks)))
    assert not load_checkpoint(tmp_path).finished
    assert_same_net(train(pristine_dataset, tmp_path).path, unbroken, 1e-5)


@pytest.mark.slow
def test_torchrun_resumes_one_ranks_run_on_two(pristine_dataset, unbroken, tmp_path, monkeypatch):
    fail_at(monkeypatch, 7, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(pristine_dataset, tmp_path / "run", checkpoint_seconds=0)
    (tmp_path / "rank.py").write_text(f"""
import os, rackmill.cli
from trainer.learner import Learner
balance = Learner.balance_heads
def recorded(learner, *held_out):
    balance(learner, *held_out)
    open("{tmp_path}/weights" + os.environ["RANK"], "w").write(str(learner.head_weights.tolist()))
Learner.balance_heads = recorded
rackmill.cli.main()
""")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", tmp_path / "rank.py"]
    arguments = command(pristine_dataset, tmp_path / "run", "--json")
    output = run(*arguments, command=torchrun, env={"GLOO_SOCKET_IFNAME": "lo"}).stdout
    assert json.loads(output)["steps"] == 30
    assert_same_net(tmp_path / "run", unbroken, 1e-5)
    assert (tmp_path / "weights0").read_text() == (tmp_path / "weights1").read_text()


@pytest.mark.slow
def test_ray_train_recovers_a_killed_worker(pristine_dataset, unbroken, tmp_path):
    driver = start(*command(pristine_dataset, tmp_path, "--workers", 2))
    wait_until(lambda: list(tmp_path.glob("checkpoints/00000000[5-9].*")), seconds=300)
    assert_only_loopback(driver)
    actors_of(driver, "RayTrainWorker")[-1].kill()
    _, log = driver.communicate()
    assert driver.returncode == 0, log
    assert "a worker failed" in log
    assert_same_net(tmp_path, unbroken, 1e-5)


@pytest.mark.parametrize("where", [["--local"], pytest.param([], marks=pytest.mark.slow)])
def test_one_ranks_damaged_shard_stops_all_ranks(dataset, tmp_path, where):
    max((dataset / "games").iterdir()).write_bytes(b"ruined")
    assert "299.parquet is damaged" in refusal(
        *command(dataset, tmp_path / "r", "--workers", 2, *where)
    )


def test_minutes_end_the_schedule_and_count_across_a_resume(
    pristine_dataset, tmp_path, monkeypatch
):
    clock = iter(range(10**6))
    ticking = {"monotonic": lambda: next(clock) / 10, "time": time.time}
    monkeypatch.setattr(loop, "time", type("Clock", (), ticking))
    fail_at(monkeypatch, 8, interrupt)
    options = {"steps": None, "minutes": 0.2, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        train(pristine_dataset, tmp_path / "run", **options)
    assert load_checkpoint(tmp_path / "run").seconds > 2
    assert 12 <= train(pristine_dataset, tmp_path / "run", **options).seconds < 13


def test_follow_trains_on_a_dataset_that_gen_has_yet_to_start(tmp_path):
    gen = start("gen", "--games", 600, "--shard-games", 50, "--out", tmp_path / "d", "--local")
    result = train(tmp_path / "d", tmp_path / "run", follow=True, steps=None, passes=1)
    assert gen.wait() == 0
    assert result.rows == 576


def test_tensorboard_has_every_curve(unbroken):
    curves = set(EventAccumulator(f"{unbroken}/tensorboard").Reload().Tags()["scalars"])
    heads = load_checkpoint(unbroken).losses
    assert len(heads) == 8
    assert curves >= {
        f"{group}/{head}" for group in ("loss", "held_out", "head_weight") for head in heads
    }
    assert curves >= {"run/gradient_norm", "run/weight_norm", "run/data_wait", "run/learning_rate"}


def test_fine_tuning_starts_from_the_checkpoint(pristine_dataset, unbroken, tmp_path):
    rackmill.train(pristine_dataset, tmp_path / "a", init=unbroken, steps=1, local=True)
    parent, child = load_checkpoint(unbroken), load_checkpoint(tmp_path / "a")
    assert child.record.parent == parent.checksum
    assert 0 < max(abs(child.net[name] - parent.net[name]).max() for name in parent.net) < 1e-4

    with pytest.raises(rackmill.RackmillError, match=r"net is 2 x 32.*would be 4 x 128"):
        train(pristine_dataset, tmp_path / "b", init=unbroken, preset="small")
    assert not (tmp_path / "b").exists()


def poison(learner):
    learner.net.trunk.identities.data[0, 0] = torch.nan


def exhaust_memory(_):
    torch.empty(2**60, dtype=torch.uint8)


@pytest.mark.parametrize(
    ("fault", "cause"), [(poison, "stopped being finite"), (exhaust_memory, "--accumulate 2")]
)
def test_a_fault_is_named_and_keeps_the_last_good_checkpoint(
    pristine_dataset, tmp_path, monkeypatch, fault, cause
):
    fail_at(monkeypatch, 5, fault)
    with pytest.raises(rackmill.RackmillError, match=cause):
        train(pristine_dataset, tmp_path, checkpoint_seconds=0)
    assert load_checkpoint(tmp_path).step == 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--steps", 31], "steps 30, not 31"),
        (["--relative-bias"], "relative-bias False, not True"),
        (["--minutes", 1], "exclude each other"),
        (["--preset", "huge"], "one of base"),
        (["--gpus", 1, "--workers", 1], "exclude each other"),
    ],
)
def test_contradictions_are_refused(pristine_dataset, unbroken, options, cause):
    assert cause in refusal(*command(pristine_dataset, unbroken, *options))


def test_bad_datasets_and_weights_create_no_run(dataset, tmp_path):
    out = "--out", tmp_path / "run"
    assert "is not a number" in refusal("train", f"{dataset}:half", *out)
    assert "has no weight" in refusal("train", f"{dataset}:1", "other", *out)
    assert "above 0" in refusal("train", f"{dataset}:-1", *out)
    shutil.rmtree(dataset / "games")
    assert "no games to train on" in refusal("train", dataset, *out)
    assert not (tmp_path / "run").exists()


def test_a_damaged_checkpoint_is_named(unbroken, tmp_path):
    file = max(shutil.copytree(unbroken, tmp_path / "run").glob("checkpoints/*"))
    data = file.read_bytes()
    for damaged in (data[:-1], data[:-1] + bytes([data[-1] ^ 1]), b"\x80\x04cos\nsystem\n"):
        file.write_bytes(damaged)
        with pytest.raises(rackmill.RackmillError, match=f"{file.name} is damaged"):
            rackmill.export(tmp_path / "run", tmp_path / "m.onnx")


def test_export_has_macondos_interface(pristine_dataset, unbroken, builtin, tmp_path):
    rackmill.export(unbroken, tmp_path / "net.onnx", triton=tmp_path / "repository")
    batch = rackmill.Stream(pristine_dataset, batch_size=16).held_out(7)
    outputs = rackmill.load_net(unbroken)(batch.board(), batch.scalars)
    chances = outputs["wdl"].softmax(1)
    expected = {
        "value": chances[:, 2] - chances[:, 0],
        "spread": outputs["spread"].tanh(),
        "opp_bingo_prob": outputs["opp_bingo"].sigmoid(),
        "opp_score": outputs["opp_score"] * 300,
    }
    for file, dtype in [("net.onnx", torch.float32), ("repository/net/1/model.onnx", torch.uint8)]:
        model = onnx.load(tmp_path / file)
        assert [(entry.domain, entry.version) for entry in model.opset_import] == [("", 17)]
        metadata = json.loads(model.metadata_props[0].value)
        assert metadata["assets"]["lexicon"]["identity"] == builtin.identity["lexicon"]
        assert str(REPOSITORY).encode() not in model.SerializeToString()
        session = onnxruntime.InferenceSession(tmp_path / file)
        inputs = [(entry.name, entry.shape) for entry in session.get_inputs()]
        assert inputs == [("board", ["batch", 85, 15, 15]), ("scalars", ["batch", 72])]
        assert [(e.name, e.shape) for e in session.get_outputs()] == [
            (n, ["batch"]) for n in expected
        ]
        found = session.run(
            None, {"board": batch.board(dtype).numpy(), "scalars": batch.scalars.numpy()}
        )
        np.testing.assert_allclose(found, torch.stack([*expected.values()]).detach(), atol=1e-3)
    assert 'name: "net"' in (tmp_path / "repository/net/config.pbtxt").read_text()


def test_another_alphabet_trains_and_exports_with_relative_bias(tmp_path, toy_options):
    rackmill.generate(tmp_path / "d", 60, local=True, **toy_options)
    train(tmp_path / "d", tmp_path / "run", relative_bias=True, steps=3)
    model = rackmill.export(tmp_path / "run", tmp_path / "net.onnx", uint8=True)
    board, scalars = onnxruntime.InferenceSession(model.path).get_inputs()
    assert (board.shape[1], board.type, scalars.shape[1]) == (28, "tensor(uint8)", 34)


@pytest.mark.slow
def test_compiling_changes_nothing(pristine_dataset, unbroken, tmp_path):
    assert_same_net(train(pristine_dataset, tmp_path, compile=True).path, unbroken, 1e-4)


@pytest.mark.slow
def test_tiny_learns_more_than_the_base_rates(tmp_path):
    rackmill.generate(tmp_path / "d", 20_000, seed=1, local=True)
    result = rackmill.train(
        tmp_path / "d", tmp_path / "r", preset="tiny", steps=500, seed=1, local=True
    )
    for head in ("wdl", "opp_next", "self_next", "opp_win", "self_win"):
        assert result.losses[head] < 0.95 * result.base_rates[head], head
