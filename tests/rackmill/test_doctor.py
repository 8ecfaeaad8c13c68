"""`doctor`, and the checks that `run` makes first."""

import json
import sys

import pytest
import torch

import rackmill
from rackmill.api import node_checks
from rackmill.recipes import running
from tests.support.helpers import REPOSITORY, TINY_RECIPE, run
from tests.support.s3_server import client, s3_server, settings
from workers.nets.torch_model import TorchModel

CHECKS = ["lexicon", "store", "conditional put", "core", "GPUs", "training", "net"]
TINY = {"gen.games": 200, "gen.head_start": 200, "train.steps": 2, "match.pairs": 2, "match.top": 2}


def failures(found):
    assert found.ok == all(check.ok for check in found.checks)
    return {check.name: check.detail for check in found.checks if not check.ok}


@pytest.mark.parametrize("where", [["--local"], pytest.param([], marks=pytest.mark.slow)])
def test_a_machine_without_a_gpu_says_so_and_passes(tmp_path, where):
    found = json.loads(run("doctor", "--out", tmp_path, "--json", *where).stdout)
    assert (found["ok"], [check["name"] for check in found["checks"]]) == (True, CHECKS)
    assert found["checks"][4]["detail"].startswith("no GPU")
    assert not list(tmp_path.iterdir())


def test_a_failure_is_named_with_its_cure_and_exits_with_1():
    said = run("doctor", "--lexicon", "NWL99", "--local", status=1).stdout
    assert "FAILED  lexicon" in said
    assert "run rackmill lexicon fetch NWL99" in said


def test_a_bucket_passes_and_a_read_only_one_is_named(toy_options, monkeypatch):
    with s3_server() as endpoint:
        for name, value in settings(endpoint).items():
            monkeypatch.setenv(name, value)
        assert failures(rackmill.doctor(out="s3://bucket/a", local=True, **toy_options)) == {}
        assert "Contents" not in client(endpoint).list_objects_v2(Bucket="bucket")
        rule = {"Effect": "Deny", "Principal": "*", "Action": "s3:PutObject"}
        policy = {"Statement": [rule | {"Resource": "arn:aws:s3:::bucket/*"}]}
        client(endpoint).put_bucket_policy(Bucket="bucket", Policy=json.dumps(policy))
        (fault,) = failures(rackmill.doctor(out="s3://bucket/a", local=True)).values()
        assert "s3://bucket/a is read-only" in fault
        with pytest.raises(rackmill.RackmillError, match="allow s3:PutObject"):
            rackmill.run("quick", "s3://bucket/a", local=True)


def test_a_store_that_overwrites_and_an_old_driver_are_named(toy_options, monkeypatch):
    monkeypatch.setattr("schemas.stores.store.Store.publish_blindly", lambda *_: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    found = failures(rackmill.doctor(local=True, **toy_options))
    assert list(found) == ["conditional put", "GPUs"]
    assert "upgrade the driver" in found["GPUs"]


def test_a_device_with_wrong_answers_is_named(toy_options, monkeypatch):
    runner, started = TorchModel.runner, []

    def faulty(model, device, fast):
        started.append(judge := runner(model, device, fast))
        return judge if len(started) == 1 else lambda rows: [x + 0.1 for x in judge(rows)]

    monkeypatch.setattr(TorchModel, "runner", faulty)
    assert "is 0.1 from the CPU's" in failures(rackmill.doctor(local=True, **toy_options))["net"]


def test_a_recipe_on_gpus_plays_in_a_format_that_works_there(toy_options, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "gpus_at", lambda _: 1)
    options = {"local": True, **toy_options}
    first = rackmill.run(TINY_RECIPE, tmp_path, changes=TINY, **options)
    assert (
        first.nets[0]
        .against["hasty"]
        .players[0]
        .startswith(f"net:{rackmill.info(tmp_path / 'base/net.pt2').identity}")
    )
    monkeypatch.undo()
    assert rackmill.run(TINY_RECIPE, tmp_path, changes=TINY, **options) == first
    (net,) = rackmill.run(
        TINY_RECIPE, tmp_path, changes=TINY | {"play_with": "onnx"}, **options
    ).nets
    assert rackmill.info(first.model).identity in net.against["hasty"].players[0]


def test_a_gpu_node_that_could_not_do_its_work_is_named(monkeypatch):
    with pytest.raises(rackmill.RackmillError, match="install a CUDA build"):
        node_checks.check_gpus(declared=8)
    monkeypatch.setattr(node_checks, "usable_gpus", lambda: 7)
    with pytest.raises(rackmill.RackmillError, match="sees 7 of 8"):
        node_checks.check_gpus(declared=8)
    with pytest.raises(rackmill.RackmillError, match="add --set play_with=pt2"):
        node_checks.check_gpus(declared=7, plays_onnx=True)


@pytest.mark.slow
def test_the_gpu_figures_rehearse_without_ray_or_a_network(tmp_path):
    program = """
import sys
sys.modules.update(ray=None, boto3=None, tritonclient=None)
from benchmarks.gpu_figures import main
main()
"""
    job = "-c", program, "--rehearse", "--out", tmp_path, "--work", tmp_path / "work"
    run(*job, command=[sys.executable], cwd=REPOSITORY)
    figures = [json.loads(line) for line in (tmp_path / "figures.jsonl").read_text().splitlines()]
    parts = ["doctor", "rates", "selfplay", "speedrun", "scaling"]
    assert list(dict.fromkeys(each["part"] for each in figures)) == parts
    assert {"data_wait", "inference_rows_a_second", "win_rate"} <= {k for x in figures for k in x}
