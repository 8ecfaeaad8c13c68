"""What can be known of the GPU paths without a GPU."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from torch import distributed, nn

import rackmill
from engine.scrabble.features import Features
from rackmill.api import training
from schemas.scrabble.model import TRANSFORMER
from tests.support.devices import LikeAGpu
from tests.support.helpers import REPOSITORY, TINY_RECIPE
from trainer import loop, objective
from trainer.checkpoints import load_checkpoint
from trainer.chess.problem import ChessProblem
from trainer.learner import Learner
from trainer.muon import IN_BFLOAT16, Muon
from trainer.scrabble import losses
from trainer.scrabble.native.problem import NativeProblem
from trainer.scrabble.network import ValueNet
from trainer.scrabble.shapes import NetShape
from trainer.scrabble.transformer import TransformerProblem
from trainer.team import Team
from workers.nets import torch_model
from workers.nets.opening import open_model

SMALL = {"batch_size": 16, "local": True}
PRESETS = {
    "scrabble": [*TransformerProblem.presets, *NativeProblem.presets],
    "chess": list(ChessProblem.presets),
}


@pytest.fixture
def train_on(monkeypatch):
    """Runs the real loop, with a team on the device that the test names."""

    def train(device, *arguments, **options):
        def launch(task, _, report):
            loop.train_rank(task, Team(torch.device(device)), report)

        monkeypatch.setattr(training, "launch_training", launch)
        return rackmill.train(*arguments, **SMALL | options)

    return train


@pytest.fixture
def gpu(monkeypatch):
    adamw = torch.optim.AdamW
    monkeypatch.setattr(torch.optim, "AdamW", lambda groups, fused: adamw(groups))  # none for meta
    return LikeAGpu()


@pytest.mark.parametrize("preset", ["tiny", "native"])
def test_training_keeps_to_its_device_and_seldom_waits_for_it(
    pristine_dataset, tmp_path, train_on, gpu, monkeypatch, preset
):
    reads, step = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda *given: reads.append(gpu.reads) or step(*given))
    options = {"preset": preset, "steps": 5, "accumulate": 1 + (preset == "tiny")}
    with gpu:
        assert train_on("meta", pristine_dataset, tmp_path / "run", **options).steps == 5
    assert reads[1] == reads[2] == reads[3] == reads[4] < gpu.reads


@pytest.mark.parametrize("preset", ["chess-cpu", "chess-small"])
def test_chess_keeps_to_its_device(tmp_path, train_on, gpu, preset):
    games, sizes = REPOSITORY / "tests/samples/chess-v1/dataset", {"layers": 1, "width": 24}
    with gpu:
        assert train_on("meta", games, tmp_path, preset=preset, steps=2, **sizes).steps == 2


def test_a_teacher_is_started_on_its_ranks_device(
    pristine_dataset, tmp_path, train_on, gpu, monkeypatch
):
    told, open_teacher = [], training.open_teacher

    def noting(*arguments):
        teacher = open_teacher(*arguments)
        return replace(teacher, start=lambda gpu: told.append(gpu) or teacher.start(None))

    monkeypatch.setattr(training, "open_teacher", noting)
    with gpu:
        train_on("meta:3", pristine_dataset, tmp_path, preset="tiny", steps=1, teacher="starter")
    assert told == [3]


def test_distilling_keeps_to_its_device(dataset, tmp_path, train_on, gpu):
    rackmill.sim(dataset, 100, plies=1, candidates=3, iterations=2, local=True)
    with gpu:
        result = train_on("meta", dataset, tmp_path / "run", preset="tiny", steps=2, sims=dataset)
    assert "ranking" in result.losses


def test_ddp_compile_and_bfloat16_work_together(pristine_dataset, tmp_path, train_on, monkeypatch):
    products, forward = set(), nn.Linear.forward

    def noting(layer, rows):
        products.add((result := forward(layer, rows)).dtype)
        return result

    monkeypatch.setattr(nn.Linear, "forward", noting)
    for module in (losses, objective):
        monkeypatch.setattr(module, "BFLOAT16_DEVICES", {"cpu"})
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="aot_eager"))
    graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    # A real group of one, which the team takes for two, so that the net is wrapped in DDP.
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    monkeypatch.setattr(
        "trainer.team.distributed",
        SimpleNamespace(**vars(distributed) | {"get_world_size": lambda: 2}),
    )
    try:
        result = train_on("cpu", pristine_dataset, tmp_path, preset="tiny", steps=2, compile=True)
    finally:
        distributed.destroy_process_group()
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] > graphs
    assert products == {torch.bfloat16}
    assert 0 < result.losses["wdl"] < 2
    assert {array.dtype.name for array in load_checkpoint(tmp_path).net.values()} == {"float32"}


@pytest.mark.parametrize(
    ("game", "preset"),
    [(game, name) for game, presets in PRESETS.items() for name in presets],
)
def test_no_preset_keeps_compiling(pristine_dataset, tmp_path, monkeypatch, game, preset):
    graphs = []

    def count_graph(graph, _):
        graphs.append(graph)
        return graph.forward

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=count_graph))
    games = {"scrabble": pristine_dataset, "chess": REPOSITORY / "tests/samples/chess-v1/dataset"}
    options = {"layers": 1, "width": 24, "steps": 8, "batch_size": 4, "seed": 1, "local": True}
    rackmill.train(games[game], tmp_path, preset=preset, compile=True, **options)
    assert 1 <= len(graphs) <= (2 if preset in ("native", "chess-cpu") else 1)


def test_a_compiled_move_scorer_learns_what_a_plain_one_does(tmp_path, monkeypatch):
    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="aot_eager"))
    games, options = REPOSITORY / "tests/samples/chess-v1/dataset", {"steps": 4, "seed": 1, **SMALL}
    plain, compiled = (
        rackmill.train(games, tmp_path / str(each), preset="chess-cpu", compile=each, **options)
        for each in (False, True)
    )
    assert compiled.losses == pytest.approx(plain.losses, rel=0.01)


@pytest.fixture(scope="module")
def model(pristine_dataset, tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    rackmill.train(pristine_dataset, run, preset="tiny", relative_bias=True, steps=1, **SMALL)
    return open_model(rackmill.export(run, run / "net.pt2").path, TRANSFORMER)


@pytest.fixture(scope="module")
def rows(pristine_dataset):
    (batch,) = rackmill.Stream(pristine_dataset, batch_size=16, end_step=1)
    return Features(batch.planes.numpy(), batch.scalars.numpy())


def test_an_exported_net_plays_on_its_device_and_is_read_back_once(model, rows):
    judge = model.runner("meta", fast=False)
    with LikeAGpu() as gpu:
        values, spreads = judge(rows)
    assert (values.shape, spreads.shape, gpu.reads) == ((16,), (16,), 2)
    assert gpu.operations > 30


def test_play_avoids_cudnns_attention_and_leaves_it_to_training(model, rows, monkeypatch):
    allowed = []

    def compiled(module, dynamic):
        return lambda *x: allowed.append(torch.backends.cuda.cudnn_sdp_enabled()) or module(*x)

    monkeypatch.setattr(torch, "compile", compiled)
    model.runner("cpu", fast=True)(rows)
    assert (allowed, torch.backends.cuda.cudnn_sdp_enabled()) == ([False], True)


def test_too_old_a_driver_stops_a_job_before_any_work(
    model, pristine_dataset, tmp_path, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 8)
    for job in (
        model.evaluator,
        partial(rackmill.train, pristine_dataset, tmp_path / "run", local=True),
        partial(rackmill.run, TINY_RECIPE, tmp_path / "demo", local=True),
    ):
        with pytest.raises(rackmill.RackmillError, match="upgrade the driver"):
            job()
    assert not list(tmp_path.iterdir())
    assert model.evaluator(on_gpu=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert torch_model.usable_gpus() == 8


def test_muon_steps_as_torchs_own_does():
    torch.manual_seed(0)
    ours = [nn.Parameter(torch.randn(shape)) for shape in [(24, 8), (8, 24), (8, 8)] * 2]
    start = [matrix.detach().clone() for matrix in ours]
    theirs = [nn.Parameter(matrix.clone()) for matrix in start]
    options = {
        "lr": 0.01,
        "weight_decay": IN_BFLOAT16.weight_decay,
        "adjust_lr_fn": "match_rms_adamw",
    }
    batched, plain = Muon(ours, IN_BFLOAT16), torch.optim.Muon(theirs, **options)
    batched.param_groups[0]["lr"] = 0.01
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        batched.step()
        plain.step()
    for a, b, before in zip(ours, theirs, start, strict=True):
        assert (a - b).norm() < 0.05 * (b - before).norm()
        assert batched.state[a].keys() == plain.state[b].keys()


def test_muons_operations_do_not_grow_with_the_layers():
    def operations(layers):
        with torch.device("meta"):
            matrices = ValueNet(NetShape(layers, width=192, heads=6)).block_matrices()
        for matrix in matrices:
            matrix.grad = torch.zeros_like(matrix)
        muon = Muon(matrices, IN_BFLOAT16)
        muon.step()
        with LikeAGpu() as gpu:
            muon.step()
        return gpu.operations

    assert 0 < operations(2) == operations(8)
