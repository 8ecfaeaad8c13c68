"""Training and exporting the native net."""

from pathlib import Path

import numpy as np
import pytest
import torch

import rackmill
from engine.scrabble.native import core
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.scrabble.native_nets import NativeNetFile
from tests.support.helpers import REPOSITORY, rows_of
from tests.trainer.test_training import assert_same_net, fail_at, interrupt
from trainer.checkpoints import load_checkpoint
from trainer.learner import to_tensors
from trainer.muon import IN_FLOAT32, Muon
from trainer.problem import RowExtras
from trainer.scrabble.native.losses import LAMBDA, lambda_returns
from trainer.scrabble.native.network import SummaryNet
from trainer.scrabble.native.problem import NativeProblem
from workers.scrabble.nets import read_native

OPTIONS = {"preset": "native", "batch_size": 16, "steps": 24, "seed": 1, "local": True}


@pytest.fixture(scope="module")
def trained(pristine_dataset, tmp_path_factory):
    return rackmill.train(pristine_dataset, tmp_path_factory.mktemp("native"), **OPTIONS)


@pytest.fixture(scope="module")
def batch(pristine_dataset):
    """The first shard's training games, and two rows of padding among them."""
    dataset = Dataset(pristine_dataset)
    builder = NativeProblem().row_builder(dataset, RowExtras())
    games = builder.training_rows(dataset, Shard(0, 99), seed=1, draw=0)
    return builder.collate([games[:5], builder.padding(2), games[5:]])


def test_a_batch_holds_each_games_turns_and_targets(batch, pristine_dataset):
    by_id = {game["game_id"]: game for game in rows_of(pristine_dataset).to_pylist()}
    assert batch.weight[4:8].tolist() == [1, 0, 0, 1]
    for row in batch.weight.nonzero().ravel().tolist():
        one = batch[row : row + 1]
        game, count = by_id[int(one.game_id)], int(one.counts)
        turns = max(game["opening_plies"] - 1, 0) + np.arange(count)
        signs, scores = (-1) ** np.arange(len(game["score"])), np.array([*game["score"], 0])
        lead = game["first_score"] - game["second_score"]
        assert one.spread.tolist() == (signs * np.cumsum(signs * scores[:-1]))[turns].tolist()
        assert one.final_spread.tolist() == (signs[turns] * lead).tolist()
        assert one.next_scores.tolist() == [[scores[t + 1], scores[t + 2]] for t in turns]
        assert one.rows_to_next.tolist() == [2] * (count - 2) + [0, 0]


def test_lambda_returns_follow_one_players_turns():
    estimates, outcomes = torch.tensor([0.1, 0.2, 0.3, 0.4, 0.5]), torch.tensor([1.0, 0, 1, 0, 1])
    returns = lambda_returns(lambda rows: estimates[rows], outcomes, torch.tensor([2, 2, 2, 0, 0]))
    third = (1 - LAMBDA) * 0.5 + LAMBDA * 1
    expected = [(1 - LAMBDA) * 0.3 + LAMBDA * third, (1 - LAMBDA) * 0.4, third, 0, 1]
    assert returns.tolist() == pytest.approx(expected)


def test_a_handicap_is_worth_what_the_same_points_of_lead_are(trained, batch):
    net = rackmill.load_net(trained.path).requires_grad_(False)
    net.trunk[0].weight[:, core.LEAD_INPUT] = 0
    ahead = batch.summaries.clone()
    ahead[:, core.LEAD_INPUT] += 30 * ahead[:, core.PER_POINT_INPUT] / 20
    forecast = net.forecast(batch.summaries)
    handicapped = forecast.chances(torch.full((1, len(ahead)), 30.0))[0]
    assert handicapped == pytest.approx(net.forecast(ahead).chance(), abs=1e-5)
    lowest, *_, highest = forecast.chances(forecast.close_handicaps())
    assert lowest.max() < 0.1 < 0.9 < highest.min()


def test_a_net_of_version_1_is_fine_tuned_as_one(pristine_dataset, tmp_path):
    options = {"steps": 2, "batch_size": 16, "learning_rate": 1e-9, "local": True}
    rackmill.train(pristine_dataset, tmp_path, init="starter-1", **options)
    tuned, old = read_native(rackmill.export(tmp_path, tmp_path / "net.rmnet").path), "starter-1"
    assert tuned.net.version == 1
    for ours, theirs in zip(tuned.net.layers, read_native(old).net.layers, strict=True):
        assert ours.weights == pytest.approx(theirs.weights, abs=1e-5)


@pytest.mark.parametrize("role", ["init", "teacher"])
def test_a_run_that_began_with_an_earlier_starter_goes_on_with_it(
    pristine_dataset, tmp_path, monkeypatch, role
):
    options = {"steps": 3, "batch_size": 16, "local": True}
    options |= {"preset": "native"} if role == "teacher" else {}
    fail_at(monkeypatch, 1, interrupt)
    with pytest.raises(KeyboardInterrupt):
        rackmill.train(pristine_dataset, tmp_path, **options, **{role: "starter-1"})
    assert rackmill.train(pristine_dataset, tmp_path, **options, **{role: "starter"}).steps == 3


def test_float_muon_steps_as_torchs_muon_does():
    torch.manual_seed(1)
    start = torch.randn(24, 60)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimizers = (
        Muon([ours], IN_FLOAT32),
        torch.optim.Muon([theirs], adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(5):
        ours.grad = torch.randn_like(start)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.01
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()


def test_the_core_and_torch_agree_on_an_exported_net(trained, batch, tmp_path):
    checkpoint, exported = (
        load_checkpoint(trained.path),
        rackmill.export(trained.path, tmp_path / "net.rmnet"),
    )
    net, origin = NativeNetFile.decode("net", Path(exported.path).read_bytes())
    assert (origin["checkpoint"], origin["step"]) == (checkpoint.checksum, 24)
    in_torch = SummaryNet(**checkpoint.record.plan.shape).requires_grad_(False)
    in_torch.load_state_dict(to_tensors(checkpoint.net))
    expected, forecasts = in_torch(batch.summaries), net.forecasts(batch.summaries.numpy())
    assert forecasts[:, 0] == pytest.approx(expected["win"].sigmoid().numpy(), abs=1e-5)
    assert forecasts[:, 1] == pytest.approx(expected["spread"].numpy(), abs=1e-3)
    assert forecasts[:, 1].std() > 0.1


def test_a_run_resumes_exactly(trained, pristine_dataset, tmp_path, monkeypatch):
    fail_at(monkeypatch, 11, interrupt)
    with pytest.raises(KeyboardInterrupt):
        rackmill.train(pristine_dataset, tmp_path, checkpoint_seconds=0, **OPTIONS)
    assert_same_net(rackmill.train(pristine_dataset, tmp_path, local=True).path, trained.path, 0)


@pytest.mark.parametrize(
    "split", [{"accumulate": 3}, pytest.param({"workers": 2}, marks=pytest.mark.slow)]
)
def test_ranks_and_accumulation_change_nothing(trained, pristine_dataset, tmp_path, split):
    rackmill.train(pristine_dataset, tmp_path, **OPTIONS, **split)
    assert_same_net(tmp_path, trained.path, 1e-4)


def test_options_for_transformers_are_refused(trained, pristine_dataset, tmp_path):
    with pytest.raises(rackmill.RackmillError, match=r"must end in \.rmnet or \.onnx"):
        rackmill.export(trained.path, tmp_path / "net.pt2")
    with pytest.raises(rackmill.RackmillError, match="--uint8 and --triton are not for"):
        rackmill.export(trained.path, tmp_path / "net.rmnet", triton=tmp_path / "models")
    for option, cause in [
        ({"relative_bias": True}, "is for transformers"),
        ({"init": trained.path, "preset": "tiny"}, "a native one"),
        ({"init": REPOSITORY / "tests/samples/run-v1"}, "a transformer one"),
    ]:
        with pytest.raises(rackmill.RackmillError, match=cause):
            rackmill.train(pristine_dataset, tmp_path / "run", **OPTIONS | option)
