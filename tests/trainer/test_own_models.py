"""A user's own torch module, and a user's own exported file."""

from pathlib import Path

import pytest
import torch
from torch import nn

import rackmill
from tests.support.helpers import refusal
from tests.support.toy_nets import LEAVE, SCORE, sensible_net
from tests.trainer.test_training import assert_same_net, fail_at, interrupt


class Small(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        torch.manual_seed(0)
        self.trunk = nn.Sequential(nn.Linear(73, width), nn.BatchNorm1d(width), nn.ReLU())
        self.wdl, self.tiles, self.spare = (nn.Linear(width, n) for n in (3, 1, 1))

    def forward(self, board, scalars):
        on_board = board[:, :26].sum(dim=(1, 2, 3))[:, None] / 100
        hidden = self.trunk(torch.cat([scalars, on_board], dim=1))
        return {"wdl": self.wdl(hidden), "reply_tiles": self.tiles(hidden)[:, 0]}

    def losses(self, outputs, batch):
        placed = batch.placements()[:, 0].sum(dim=1)
        return {"reply_tiles": (outputs["reply_tiles"] - placed).square()}


def train(dataset, out, model, **options):
    usual = {"steps": 30, "batch_size": 32, "learning_rate": 0.05, "seed": 1, "local": True}
    return rackmill.train(dataset, out, model=model, **usual | options)


@pytest.fixture(scope="module")
def trained(pristine_dataset, tmp_path_factory):
    return train(pristine_dataset, tmp_path_factory.mktemp("own"), Small())


def test_its_own_head_is_learned_and_the_net_comes_back(trained, pristine_dataset):
    assert list(trained.losses) == ["wdl", "reply_tiles"]
    given, batch = Small(), rackmill.Stream(pristine_dataset, batch_size=32).held_out(500)
    net = rackmill.load_net(trained.path, given)
    assert (type(net), net.training, net is given) == (Small, False, False)
    before, after = (
        float(m.losses(m(batch.board(), batch.scalars), batch)["reply_tiles"].mean().detach())
        for m in (given.eval(), net)
    )
    assert after == pytest.approx(trained.losses["reply_tiles"], rel=1e-4)
    assert after < before
    assert net.trunk[1].num_batches_tracked == 30  # held-out rows moved no statistic
    assert "Loss: reply_tiles" in Path(rackmill.report(trained.path)).read_text()


def test_it_resumes_exactly(trained, pristine_dataset, tmp_path, monkeypatch):
    fail_at(monkeypatch, 11, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(pristine_dataset, tmp_path, Small(), checkpoint_seconds=0)
    monkeypatch.undo()
    train(pristine_dataset, tmp_path, Small())
    assert_same_net(tmp_path, trained.path, tolerance=0)


class Forgetful(Small):
    def __init__(self):
        super().__init__()
        self.trunk.append(nn.Dropout(0.5))


def test_dropout_follows_the_seed_and_leaves_the_callers_generator_alone(
    pristine_dataset, tmp_path, monkeypatch
):
    model, options = Forgetful(), {"steps": 6, "checkpoint_seconds": 0}
    before = torch.get_rng_state()
    train(pristine_dataset, tmp_path / "whole", model, **options)
    assert torch.equal(torch.get_rng_state(), before)
    torch.manual_seed(5)
    fail_at(monkeypatch, 3, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(pristine_dataset, tmp_path / "parts", model, **options)
    draws = []
    model.trunk[-1].register_forward_hook(
        lambda layer, *_: draws.append(torch.rand(1).item()) if layer.training else None
    )
    train(pristine_dataset, tmp_path / "parts", model, **options)
    assert_same_net(tmp_path / "parts", tmp_path / "whole", tolerance=0)
    assert len(set(draws)) == len(draws) >= 3  # each step draws afresh


def test_a_recurrent_layer_is_run_backward_only_in_training_mode(pristine_dataset, tmp_path):
    """That is cuDNN's rule. The trial of a model, on seven rows, is always on the CPU."""
    modes = []

    class Recurrent(Small):
        def __init__(self):
            super().__init__()
            self.memory = nn.GRU(72, 72)

        def forward(self, board, scalars):
            if len(scalars) != 7:
                modes.append((torch.is_grad_enabled(), self.memory.training))
            return super().forward(board, self.memory(scalars[None])[0][0])

    train(pristine_dataset, tmp_path, Recurrent(), steps=2)
    assert set(modes) == {(True, True), (False, False)}
    assert rackmill.load_net(tmp_path, Recurrent()).trunk[1].num_batches_tracked == 2


class Scaled(nn.Module):
    def __init__(self, activation=nn.ReLU, slope=0.1, scale=1.0):
        super().__init__()
        layers = nn.Linear(72, 8), activation(), nn.LeakyReLU(slope), nn.Linear(8, 3)
        self.layers, self._scale = nn.Sequential(*layers), scale

    def forward(self, board, scalars):
        return {"wdl": self.layers(scalars) * self._scale}


def test_a_model_that_computes_something_else_does_not_resume(pristine_dataset, tmp_path):
    train(pristine_dataset, tmp_path, Scaled(), steps=2)
    edited = type("Scaled", (Scaled,), {"forward": lambda self, _, x: {"wdl": self.layers(-x)}})
    for model in (Scaled(nn.Tanh), Scaled(slope=0.2), Scaled(scale=2.0), edited()):
        with pytest.raises(rackmill.RackmillError, match="the model Scaled has changed"):
            train(pristine_dataset, tmp_path, model, steps=2)
    # Its first weights are drawn anew, and do not count.
    assert train(pristine_dataset, tmp_path, Scaled().eval(), steps=2).steps == 2


def test_it_trains_on_two_ranks_with_a_head_removed(pristine_dataset, tmp_path):
    result = train(
        pristine_dataset, tmp_path, Small(), steps=3, workers=2, head_shares={"reply_tiles": 0}
    )
    assert list(result.losses) == ["wdl"]


def test_its_run_needs_the_same_model_again(trained, pristine_dataset, tmp_path):
    assert "model=Small(...)" in refusal(
        "train", pristine_dataset, "--out", trained.path, "--local"
    )
    assert "model=Small(...)" in refusal("export", trained.path, "--out", tmp_path / "net.onnx")
    with pytest.raises(rackmill.RackmillError, match="another model"):
        train(pristine_dataset, trained.path, Small(width=9))
    with pytest.raises(rackmill.RackmillError, match="other parameters"):
        rackmill.load_net(trained.path, Small(width=9))
    file = rackmill.export(trained.path, tmp_path / "net.pt2", model=Small()).path
    assert rackmill.match(f"net:{file},top=2", "hasty", 1, local=True).pairs == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda out: out["wdl"], r"Wrong.forward must return a dict"),
        (lambda out: out | {"wdl": out["wdl"][:, :2]}, r"'wdl' the shape \[7, 2\], not \[7, 3\]"),
        (lambda out: out | {"spread": out["wdl"][:, :1]}, r"Wrong.forward gave 'spread'"),
        (lambda out: {"reply_tiles": out["reply_tiles"]}, "must give 'wdl'"),
        (lambda out: out | {"reply_tiles": out["wdl"][:, :1]}, "Wrong.losses gave 'reply_tiles'"),
        (lambda out: out | {"wdl": out["wdl"].detach()}, "does not depend on any parameter"),
        (lambda out: out | {"wdl": out["wdl"] * torch.nan}, "'wdl' is not finite"),
        (lambda out: out["nothing"], r"Wrong raised KeyError at test_own_models.py, line \d+"),
    ],
)
def test_a_wrong_output_is_named_before_anything_is_written(
    pristine_dataset, tmp_path, change, cause
):
    class Wrong(Small):
        def forward(self, board, scalars):
            return change(super().forward(board, scalars))

    with pytest.raises(rackmill.RackmillError, match=cause):
        train(pristine_dataset, tmp_path / "run", Wrong())
    assert not list(tmp_path.iterdir())


def test_an_output_that_goes_wrong_later_keeps_the_checkpoints(pristine_dataset, tmp_path):
    class Later(Small):
        def forward(self, board, scalars):
            outputs = super().forward(board, scalars)
            return outputs if self.trunk[1].num_batches_tracked < 5 else outputs["wdl"]

    with pytest.raises(rackmill.RackmillError, match=r"Later\.forward"):
        train(pristine_dataset, tmp_path, Later(), checkpoint_seconds=0)
    assert rackmill.load_net(tmp_path, Later()).trunk[1].num_batches_tracked == 4


def save_program(path, forward, is_dynamic=True, scalars=72):
    module = type(
        "Plain", (nn.Module,), {"forward": lambda _, board, scalars: forward(board, scalars)}
    )()
    shapes = ({0: torch.export.Dim("rows")},) * 2 if is_dynamic else None
    inputs = torch.zeros(3, 85, 15, 15), torch.zeros(3, scalars)
    torch.export.save(torch.export.export(module, inputs, dynamic_shapes=shapes), path)
    return f"net:{path},top=4"


def value_of(board, scalars):
    return 0.4 * scalars[:, SCORE] + 0.2 * scalars[:, LEAVE] + board.mean(dim=(1, 2, 3)) / 1000


@pytest.mark.parametrize(
    "forward",
    [
        lambda *x: (value_of(*x), 0 * value_of(*x)),
        lambda *x: {"spread": 0 * value_of(*x), "value": value_of(*x)},
    ],
)
def test_a_users_own_program_plays_as_the_same_onnx_file_does(tmp_path, forward):
    players = (
        save_program(tmp_path / "own.pt2", forward),
        f"net:{sensible_net(tmp_path / 'own.onnx')},top=4",
    )
    ours, theirs = (rackmill.match(each, "hasty", 2, seed=1, local=True) for each in players)
    assert ours.mean_scores == theirs.mean_scores


@pytest.mark.parametrize(
    ("options", "forward", "cause"),
    [
        ({}, value_of, "maps board, scalars to value; a net must"),
        ({}, lambda *x: (x[1][:, :2], value_of(*x)), "of 'value' for"),
        ({"is_dynamic": False}, lambda *x: (value_of(*x),) * 2, "a dynamic batch size"),
        ({"scalars": 80}, lambda *x: (value_of(*x),) * 2, "cannot take"),
    ],
)
def test_a_program_with_another_interface_is_named(tmp_path, options, forward, cause):
    player = save_program(tmp_path / "own.pt2", forward, **options)
    with pytest.raises(rackmill.RackmillError, match=rf"own\.pt2 .*{cause}"):
        rackmill.match(player, "hasty", 1, local=True)


def test_a_misspelt_head_is_named(pristine_dataset, tmp_path):
    class Misspelt(Small):
        def losses(self, outputs, batch):
            return {}

    with pytest.raises(rackmill.RackmillError, match="no loss for 'reply_tiles'"):
        train(pristine_dataset, tmp_path, Misspelt())


def test_a_teacher_must_give_chances_in_a_file(trained, pristine_dataset, tmp_path):
    save_program(tmp_path / "big.pt2", lambda *x: (9 + value_of(*x), value_of(*x)))
    for teacher, cause in ((tmp_path / "big.pt2", "-1 to 1"), (trained.path, "export it")):
        with pytest.raises(rackmill.RackmillError, match=cause):
            train(pristine_dataset, tmp_path / "run", Small(), teacher=teacher)
