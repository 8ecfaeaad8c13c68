"""The three evaluators side by side, one of them a real Triton server."""

import os
import shutil
import subprocess

import numpy as np
import psutil
import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig

import rackmill
from engine.scrabble.features import Features
from rackmill.api.serving import lay_out
from tests.support.helpers import REPOSITORY, free_port, refusal, rows_of, run, start, wait_until
from tests.support.toy_nets import LEAVE, SCORE, sensible_net, write_net
from workers.nets import triton_model
from workers.scrabble.nets import open_net

TRITON = REPOSITORY / "build/triton/bin"


class Server:
    def __init__(self, model, repository):
        self.model, self.repository, self.port = model, repository, free_port()
        self.url = f"triton://127.0.0.1:{self.port}/{model.stem}"

    def start(self):
        log = self.repository.with_suffix(".log")
        options = "--out", self.repository, "--port", self.port, "--backend", "python"
        environment = os.environ | {"PATH": f"{TRITON}:{os.environ['PATH']}"}
        with log.open("w") as file:
            self.process = start(
                "serve", self.model, *options, "--max-batch", 24, "--", "--exit-timeout-secs=1",
                env=environment, stdout=file, stderr=subprocess.STDOUT,
            )  # fmt: skip
        wait_until(lambda: "Started GRPC" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def kill(self):
        if self.process.poll() is None:
            for process in [
                *psutil.Process(self.process.pid).children(recursive=True),
                self.process,
            ]:
                process.kill()
        self.process.wait()


@pytest.fixture
def serve(tmp_path):
    if not (TRITON / "tritonserver").exists():
        pytest.skip("no Triton server; `make test` unpacks one where NVIDIA has a wheel")
    servers = []

    def started(model):
        servers.append(Server(model, tmp_path / f"repository{len(servers)}"))
        servers[-1].start()
        return servers[-1]

    yield started
    for server in servers:
        server.kill()


@pytest.fixture(scope="module")
def exported(pristine_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    rackmill.train(
        pristine_dataset, folder / "run", preset="tiny", batch_size=16, steps=5, local=True
    )
    for name in ("net.onnx", "net.pt2"):
        rackmill.export(folder / "run", folder / name, uint8=True)
    return folder


@pytest.fixture(scope="module")
def features(pristine_dataset):
    (batch,) = rackmill.Stream(pristine_dataset, batch_size=97, end_step=1)
    return Features(batch.planes.numpy(), batch.scalars.numpy())


def test_the_evaluators_agree(exported, features, builtin, serve):
    places = exported / "net.onnx", exported / "net.pt2", serve(exported / "net.onnx").url
    models = [open_net(str(place), builtin).model for place in places]
    expected, *others = (model.evaluator()(features) for model in models)
    assert expected[0].std() > 1e-4
    for found in others:
        np.testing.assert_allclose(found, expected, atol=1e-5)
    assert models[2].input_types["board"] == "uint8"
    assert models[2].identity == models[0].identity


@pytest.mark.slow
def test_torch_agrees_when_compiled_in_half_precision(exported, features, builtin):
    model = open_net(str(exported / "net.pt2"), builtin).model
    fast = model.runner("cpu", fast=True)
    for rows in (features, [array[:1] for array in features]):
        np.testing.assert_allclose(fast(rows), model.evaluator()(rows), atol=5e-3)


def test_a_restart_of_the_server_costs_no_game(tmp_path, serve):
    net = sensible_net(tmp_path / "net.onnx")
    server = serve(net)
    options = "--games", 64, "--shard-games", 4, "--seed", 1, "--local"
    job = start(
        "gen", *options, "--out", tmp_path / "served", "--player", f"net:{server.url},top=4"
    )
    wait_until(lambda: len(list(tmp_path.glob("served/games/*.parquet"))) >= 2)
    server.kill()
    assert len(list(tmp_path.glob("served/games/*.parquet"))) < 16
    server.start()
    assert job.wait() == 0, job.stderr.read()
    run("gen", *options, "--out", tmp_path / "direct", "--player", f"net:{net},top=4")
    assert rows_of(tmp_path / "served") == rows_of(tmp_path / "direct")


def test_a_job_never_changes_its_model(tmp_path, serve, builtin, features, monkeypatch):
    monkeypatch.setattr(triton_model, "JOB_PATIENCE_SECONDS", 1)
    server = serve(sensible_net(tmp_path / "net.onnx"))
    evaluate = open_net(server.url, builtin).model.evaluator()
    evaluate(features)
    assert "nobody" in refusal("match", f"net:{server.url[:-3]}nobody", "hasty", "--pairs", 1)

    server.kill()
    shutil.copytree(server.repository / "net/1", server.repository / "net/2")
    server.start()
    assert open_net(server.url, builtin).model.identity == f"triton:127.0.0.1:{server.port}/net/2"
    with pytest.raises(rackmill.RackmillError, match="cannot use triton://"):
        evaluate(features)

    server.kill()
    shutil.rmtree(server.repository)
    write_net(tmp_path / "net.onnx", {SCORE: 0.1})
    server.start()
    with pytest.raises(rackmill.RackmillError, match="has become another model"):
        evaluate(features)


def test_a_served_model_with_no_hash_is_known_by_its_answers(tmp_path, serve, builtin):
    net = sensible_net(tmp_path / "net.onnx")
    repository = lay_out(open_net(str(net), builtin).model, tmp_path / "repository0", "python")
    version = shutil.copytree(f"{repository.path}/net/1", f"{repository.path}/net/2")
    server = serve(net)
    options = {"player": f"net:{server.url},top=2", "local": True}
    for games in (1, 2):
        rackmill.generate(tmp_path / "games", games, **options)
    model = open_net(server.url, builtin).model
    server.kill()
    write_net(f"{version}/model.onnx", {SCORE: 0.3, LEAVE: 0.2})
    server.start()
    with pytest.raises(rackmill.RackmillError, match=r"the model triton://.* has changed"):
        rackmill.generate(tmp_path / "games", 3, **options)
    with pytest.raises(rackmill.RackmillError, match="has become another model"):
        model.connect()


def test_an_unreachable_server_is_named():
    url = f"triton://127.0.0.1:{free_port()}/net"
    assert f"cannot use {url}" in refusal("match", f"net:{url}", "hasty", "--pairs", 1)
    assert "expected triton://" in refusal("match", "net:triton://127.0.0.1", "hasty", "--pairs", 1)


@pytest.mark.parametrize("backend", ["onnxruntime", "tensorrt"])
def test_without_a_server_serve_prints_the_container_command(tmp_path, backend):
    net = sensible_net(tmp_path / "net.onnx")
    options = "--out", tmp_path / "models", "--backend", backend
    command = run("serve", net, *options, env={"PATH": str(tmp_path)}).stdout
    assert f"--volume={tmp_path}/models:/models" in command
    assert "--publish=127.0.0.1:8001:8001" in command
    assert ("trtexec" in command) == (backend == "tensorrt")
    config = text_format.Parse((tmp_path / "models/net/config.pbtxt").read_text(), ModelConfig())
    assert (config.backend, config.dynamic_batching.max_queue_delay_microseconds) == (backend, 200)
    assert [output.name for output in config.output] == ["value", "spread"]
