from dataclasses import replace

import pytest
import torch

import rackmill
from engine.scrabble.words.lexicon_files import parse_tiles
from trainer.muon import Muon
from trainer.objective import MAX_HEAD_WEIGHT
from trainer.optimizers import Optimizers, learning_rate
from trainer.record import TrainingPlan
from trainer.scrabble.losses import BoardObjective
from trainer.scrabble.network import ValueNet
from trainer.scrabble.shapes import GRADIENT_SHARES, PRESETS, NetShape

TINY = NetShape(**PRESETS["tiny"].shape)
TILES = parse_tiles(None)


@pytest.fixture(scope="module")
def batch(pristine_dataset):
    return next(iter(rackmill.Stream(pristine_dataset, batch_size=32, end_step=1)))


def test_base_is_macondos_size():
    parameters = sum(p.numel() for p in ValueNet(NetShape(**PRESETS["base"].shape)).parameters())
    assert round(parameters / 1e6, 1) == 3.7


def test_relative_bias_depends_on_the_offset_alone_and_is_learned(batch):
    net = ValueNet(replace(TINY, relative_bias=True))
    offsets = net.trunk.offsets[1:226, 1:226].reshape(15, 15, 15, 15)
    assert offsets[0, 0, 2, 3] == offsets[9, 4, 11, 7] != offsets[0, 0, 3, 2]
    assert len(offsets.unique()) == 29 * 29
    BoardObjective(net, GRADIENT_SHARES, TILES)(batch).sum().backward()
    assert all(parameter.grad.any() for parameter in net.parameters())


@pytest.mark.parametrize("relative_bias", [False, True])
def test_the_shortcut_at_play_gives_the_whole_nets_outputs(batch, relative_bias):
    torch.manual_seed(0)
    net = ValueNet(replace(TINY, relative_bias=relative_bias))
    for parameter in net.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    whole, found = net(batch.board(), batch.scalars), net.at_play(batch.board(), batch.scalars)
    torch.testing.assert_close(found, {head: whole[head] for head in found})
    assert found.keys() == {"wdl", "spread", "opp_bingo", "opp_score"}


def test_padding_adds_no_loss(batch):
    objective = BoardObjective(ValueNet(TINY), GRADIENT_SHARES, TILES)
    padded = replace(batch, weight=(torch.arange(32) < 20).float())
    torch.testing.assert_close(objective(padded), objective(batch[:20]))


def test_balancing_gives_each_head_its_share_of_the_trunks_gradient(batch):
    torch.manual_seed(0)
    objective = BoardObjective(ValueNet(TINY), GRADIENT_SHARES, TILES)
    weights, norms = objective.balanced_weights(batch), []
    for head, weight in enumerate(weights):
        objective.zero_grad()
        (weight * objective(batch)[head]).backward()
        norms.append(torch.cat([p.grad.flatten() for p in objective.net.trunk.parameters()]).norm())
    assert weights[0] == 1
    assert (weights < MAX_HEAD_WEIGHT).sum() > 3
    for weight, norm, share in zip(weights, norms, GRADIENT_SHARES.values(), strict=True):
        assert weight == MAX_HEAD_WEIGHT or norm / norms[0] == pytest.approx(share, rel=1e-3)


@pytest.mark.parametrize("kind", ["adamw", "muon"])
def test_embeddings_norms_and_biases_do_not_decay(kind):
    net = ValueNet(replace(TINY, relative_bias=True))
    groups = [(part, group) for part in Optimizers(net, kind).parts for group in part.param_groups]
    for name, parameter in net.named_parameters():
        ((part, group),) = [(o, g) for o, g in groups if any(p is parameter for p in g["params"])]
        exempt = parameter.ndim == 1 or any(
            word in name for word in ("embed", "identities", "offset")
        )
        assert group["weight_decay"] == (0 if exempt else 1e-4), name
        assert isinstance(part, Muon) == (kind == "muon" and "blocks" in name and not exempt)


@pytest.mark.parametrize("kind", ["adamw", "muon"])
@pytest.mark.parametrize("steps", [200, 101_000])
def test_the_schedule_warms_up_and_ends_with_the_run(kind, steps):
    plan = TrainingPlan({}, kind, 1.0, 2000, 64, 0, steps, None, [1], False)
    rates = [learning_rate(plan, step, step / steps) for step in range(steps)]
    assert rates.index(max(rates)) in (min(2000, steps // 20) - 1, min(2000, steps // 20))
    assert 0 < rates[0] < 0.01
    assert max(rates) > 0.99
    assert 0 < rates[-1] < 0.01
