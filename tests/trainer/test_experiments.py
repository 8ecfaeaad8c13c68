"""Sizes, shares, phases, teachers and starting nets, as options of a run."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

import rackmill
from engine.scrabble.phases import PHASES
from engine.scrabble.words.lexicon import BUILTIN_FOLDER
from schemas.dataset import Dataset
from schemas.layout import Shard
from tests.support.helpers import refusal, run
from tests.support.toy_nets import SPREAD, write_net
from trainer.checkpoints import load_checkpoint
from trainer.problem import RowExtras
from trainer.scrabble.native.problem import NativeProblem
from trainer.scrabble.transformer import TransformerProblem

UNSEEN = 70


def train(dataset, out, **options):
    return rackmill.train(dataset, out, **{"steps": 2, "batch_size": 16, "local": True} | options)


def first_shard(problem, dataset, extras, draw=0):
    builder = problem.row_builder(opened := Dataset(dataset), extras)
    return builder.collate(
        [builder.training_rows(opened, Shard(0, 99), 1, draw), builder.padding(2)]
    )


def test_sizes_and_shares_come_from_flags_and_a_removed_head_leaves_the_export(
    pristine_dataset, tmp_path
):
    job = "train", pristine_dataset, "--out", tmp_path / "run", "--local", "--json"
    sizes = "--preset", "tiny", "--layers", 1, "--width", 24, "--attention-heads", 3, "--steps", 2
    shares = "--head-shares", "opp_bingo=0, Spread=0", "--head-share", "opp-next=0.3"
    losses = json.loads(run(*job, *sizes, *shares).stdout)["losses"]
    assert list(losses) == ["wdl", "opp_score", "opp_next", "self_next", "opp_win", "self_win"]
    (block,) = rackmill.load_net(tmp_path / "run").trunk.blocks
    assert (block.attention_out.in_features, block.heads) == (24, 3)
    assert "head-shares" in refusal(*job, "--head-shares", "spread=1")
    assert "expected HEAD=SHARE" in refusal(*job, "--head-shares", "spread")

    model = rackmill.export(tmp_path / "run", tmp_path / "net.pt2").path
    assert rackmill.info(model).outputs == ["value", "spread", "opp_score"]
    analyzer = rackmill.Analyzer.of_dataset(pristine_dataset, model=model)
    move = analyzer.analyze_turn(pristine_dataset, 0, 3).moves[0]
    assert (move.net_spread, move.opp_bingo, type(move.opp_score)) == (0, None, float)
    assert (
        train(pristine_dataset, tmp_path / "child", init=tmp_path / "run").losses.keys()
        == losses.keys()
    )


def test_a_native_net_of_another_size_plays(pristine_dataset, tmp_path):
    train(pristine_dataset, tmp_path / "run", preset="native", layers=3, width=40)
    file = rackmill.export(tmp_path / "run", tmp_path / "net.rmnet").path
    assert [layer.out_features for layer in rackmill.load_net(file).trunk[::2]] == [40, 40, 32]
    assert rackmill.match(f"net:{file}", "hasty", 1, local=True).pairs == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"width": 100}, "cannot be split among 6"),
        ({"head_shares": {"wld": 1}}, "no wld; choose from wdl, spread"),
        ({"head_shares": {"teacher": 1}}, "no teacher"),
        ({"head_shares": {"wdl": 0}}, "needs a share"),
        ({"head_shares": {"spread": -1}}, "must be from 0"),
        ({"head_shares": {"spread": float("nan")}}, "must be from 0"),
        ({"phase_weights": {"endgame": 2}}, "choose from opening"),
        ({"phase_weights": dict.fromkeys(list(PHASES)[:-1], 0)}, "every phase"),
        ({"preset": "native", "width": 1000}, "from 1 to 512"),
        ({"preset": "native", "layers": 4}, "from 1 to 3"),
        ({"preset": "native", "attention_heads": 2}, "is for transformers"),
        ({"init": "net.onnx"}, "name the run"),
        ({"teacher": "none.onnx"}, "cannot read"),
    ],
)
def test_bad_options_create_nothing(pristine_dataset, tmp_path, options, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        train(pristine_dataset, tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())


def test_a_phase_filter_wastes_no_row_and_draws_fresh_turns(pristine_dataset):
    extras = RowExtras({"opening": 0, "early": 0, "late": 3})
    one, two = (first_shard(TransformerProblem(), pristine_dataset, extras, d)[:-2] for d in (0, 1))
    unseen = (100 * one.scalars[:, UNSEEN]).round()
    assert one.weight.tolist() == [3 if count in PHASES["late"] else 1 for count in unseen.tolist()]
    assert int(unseen.max()) in PHASES["middle"]
    assert set(one.weight.tolist()) == {1, 3}
    turns = [dict(zip(b.game_id.tolist(), b.turn.tolist(), strict=True)) for b in (one, two)]
    assert all(turns[0][game] != turns[1][game] for game in turns[0])


def test_each_net_can_see_the_others_inputs_for_the_same_turns(pristine_dataset):
    extras = RowExtras({"late": 2}, ("planes", "scalars"))
    games = first_shard(NativeProblem(), pristine_dataset, extras)
    unseen = (100 * games.scalars[:, UNSEEN]).round()
    assert games.turn_weights.tolist() == (1 + (unseen < 30)).tolist()
    torch.testing.assert_close(games.scalars[:, SPREAD], (games.spread / 130).tanh())

    rows = first_shard(TransformerProblem(), pristine_dataset, RowExtras({}, ("summaries",)))
    assert not rows.summaries[-2:].any()
    for row in range(0, 90, 9):
        game = games[games.game_id == rows.game_id[row]]
        (same,) = (game.scalars == rows.scalars[row]).all(dim=1).nonzero()
        assert torch.equal(game.summaries[same][0], rows.summaries[row])


def test_a_transformer_learns_what_its_teacher_says_of_each_row(pristine_dataset, tmp_path):
    """This teacher's hopes fall as the board fills, which a transformer soon sees."""
    weights = dict.fromkeys(range(27, 54), -0.9) | {UNSEEN: 1.8}
    teacher = write_net(tmp_path / "tiring.onnx", weights)
    options = {"preset": "tiny", "teacher": teacher, "head_shares": {"wdl": 0}, "seed": 1}
    result = train(pristine_dataset, tmp_path / "run", steps=60, layers=1, **options)
    (batch,) = rackmill.Stream(pristine_dataset, batch_size=64, end_step=1)
    chances = rackmill.load_net(result.path)(batch.board(), batch.scalars)["wdl"].softmax(1)
    taught = 1.8 * batch.scalars[:, UNSEEN] - 0.9
    assert (chances[:, 2] - chances[:, 0] - taught).square().mean() < taught.var() / 4


def test_a_student_follows_its_teacher_and_not_the_results(pristine_dataset, tmp_path):
    """This teacher thinks that the player who leads will lose."""
    teacher = write_net(tmp_path / "contrary.onnx", {SPREAD: -0.9})
    options = {"preset": "native", "teacher": teacher, "head_shares": {"win": 0}, "seed": 1}
    result = train(pristine_dataset, tmp_path / "run", steps=150, learning_rate=0.004, **options)
    assert result.losses["teacher"] < result.base_rates["teacher"] / 2
    with pytest.raises(rackmill.RackmillError, match=r"the --teacher .*contrary\.onnx"):
        rackmill.train(pristine_dataset, tmp_path / "run", local=True)
    assert "contrary.onnx (" in Path(rackmill.report(tmp_path / "run")).read_text()


def test_a_native_net_teaches_a_transformer_on_two_ranks(pristine_dataset, tmp_path):
    options = {"preset": "tiny", "teacher": "starter", "head_shares": {"opp_next": 0, "opp_win": 0}}
    result = train(pristine_dataset, tmp_path, workers=2, phase_weights={"late": 0}, **options)
    assert list(result.losses)[:2] == ["teacher", "wdl"]


def test_a_run_starts_from_a_net_of_another_lexicon_when_asked(builtin, toy_options, tmp_path):
    words = (builtin.tiles.spell(word) for word in builtin.words() if len(word) < 5)
    (tmp_path / "short.txt").write_text("\n".join(words))
    leaves = BUILTIN_FOLDER / "builtin.klv2"
    games = rackmill.generate(
        tmp_path / "games", 40, lexicon=tmp_path / "short.txt", leaves=leaves, local=True
    ).path
    with pytest.raises(rackmill.RackmillError, match="add --any-lexicon"):
        train(games, tmp_path / "run", init="starter")
    train(games, tmp_path / "run", init="starter", any_lexicon=True, learning_rate=1e-9)
    ours, theirs = (rackmill.load_net(net) for net in (tmp_path / "run", "starter"))
    torch.testing.assert_close(ours.trunk[0].weight, theirs.trunk[0].weight)
    assert list(load_checkpoint(tmp_path / "run").record.names.values()) == ["starter"]

    other = rackmill.generate(tmp_path / "toy", 40, local=True, **toy_options).path
    with pytest.raises(rackmill.RackmillError, match="26 letters"):
        train(other, tmp_path / "other", init="starter", any_lexicon=True)


def test_a_pass_serves_as_a_number_of_steps(pristine_dataset, tmp_path):
    a_pass = rackmill.Stream(pristine_dataset, batch_size=64).steps_per_pass
    assert a_pass == 5  # of 4.5
    assert len(list(rackmill.Stream(pristine_dataset, batch_size=64, end_step=2 * a_pass))) == 10
    stream = rackmill.Stream(pristine_dataset, batch_size=64)
    assert len(list(islice(stream, a_pass))) == len(range(a_pass)) == 5
    assert stream.uses(a_pass)[0].fewest == 1
    assert train(pristine_dataset, tmp_path, preset="tiny", steps=a_pass).steps == 5


def test_the_stream_gives_sim_labels(dataset):
    rackmill.sim(dataset, 40, plies=1, candidates=3, iterations=2, local=True)
    plain = list(rackmill.Stream(dataset, batch_size=128, end_step=2))
    pairs = list(rackmill.Stream(dataset, batch_size=128, end_step=2, sims=dataset))
    for alone, (batch, candidates) in zip(plain, pairs, strict=True):
        assert torch.equal(alone.scalars, batch.scalars)
        assert candidates.board().shape == (2, 16, 85, 15, 15)
        assert candidates.real.sum(dim=1).tolist() == [3, 3]
        assert np.all((candidates.win[:, 0] >= 0).numpy() & (candidates.win[:, 0] <= 100).numpy())
