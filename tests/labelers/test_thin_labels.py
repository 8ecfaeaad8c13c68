"""Thin sim labels, and the native net's learning from sim labels."""

import json
import shutil
from collections import Counter

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import torch

import rackmill
from engine.scrabble.native import core
from engine.scrabble.native_net import Summarizers, summarize_moves
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.search import Searcher
from engine.scrabble.sim import labelled_moves
from schemas.scrabble.sims import SimFolder
from tests.support.helpers import positions, refusal
from tests.trainer.test_training import assert_same_net, fail_at, interrupt
from trainer.checkpoints import load_checkpoint
from trainer.scrabble.native.siblings import sibling_losses, siblings_of

THIN = {"thin": True, "iterations": 2, "name": "sim", "seed": 1, "local": True}
TRAINING = {"preset": "native", "width": 32, "batch_size": 4, "seed": 1, "local": True}
LATE_UNSEEN = 21


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    games = tmp_path_factory.mktemp("thin") / "games"
    rackmill.generate(games, 200, seed=1000, endgame_plies=0, local=True)
    rackmill.sim(games, 900, **THIN)
    return games


def table_of(labels):
    return pa.concat_tables(SimFolder.named(labels).snapshot())


@pytest.fixture(scope="module")
def labels(games):
    return table_of(games)


@pytest.fixture(scope="module")
def siblings(labels, builtin):
    return siblings_of(Summarizers(builtin), labels[:200])


def test_thin_labels_favour_late_turns(labels):
    counts = Counter(labels["unseen"].to_pylist())
    last, middle = (sum(counts[n] for n in span) for span in (range(8, 15), range(40, 47)))
    assert 3.5 < last / middle < 8


def test_candidates_reach_from_the_best_move_to_a_far_one(labels, builtin):
    searcher, furthest = Searcher(builtin), 0
    for label in labels[:100].to_pylist():
        situation, moves = labelled_moves(builtin.tiles, label)
        by_equity = [move.text for move in searcher.moves(situation.position, 48)]
        ranks = sorted(by_equity.index(move.text) for move in moves)
        assert (ranks[0], len(set(ranks))) == (0, len(ranks))
        assert len(ranks) <= 8
        furthest = max(furthest, ranks[-1])
    assert furthest == 47


def test_late_rollouts_are_played_out_and_their_outcomes_give_the_means(labels, builtin):
    for label in labels.to_pylist():
        own, other = labelled_moves(builtin.tiles, label)[0].position.scores
        outcomes = np.array(label["outcomes"])
        assert outcomes.shape == (len(label["move"]), 2 if label["unseen"] <= LATE_UNSEEN else 0)
        if outcomes.size:
            assert outcomes.mean(axis=1) == pytest.approx(label["equity"])
            results = (np.sign(own - other + outcomes) + 1) / 2
            assert results.mean(axis=1) == pytest.approx(label["win"])


def test_other_tools_read_the_outcomes(games, labels, tmp_path):
    late = next(label for label in labels.to_pylist() if label["unseen"] <= LATE_UNSEEN)
    sql = f"SELECT outcomes FROM '{games}/labels/sim/*.parquet' WHERE position = {late['position']}"
    assert duckdb.sql(sql).fetchall() == [(late["outcomes"],)]
    rackmill.export_sims(games, tmp_path / "sims.jsonl")
    line = json.loads((tmp_path / "sims.jsonl").read_text().splitlines()[late["position"]])
    assert [each["outcomes"] for each in line["candidates"]] == late["outcomes"]


def test_thin_labels_are_the_same_however_they_are_extended(games, labels, tmp_path):
    copy = shutil.copytree(games, tmp_path / "games", ignore=shutil.ignore_patterns("labels"))
    rackmill.sim(copy, 20, workers=1, **THIN)
    rackmill.sim(copy, 60, local=True)
    assert table_of(copy) == labels[:60]
    assert rackmill.verify(copy, local=True).ok


def test_thin_labels_refuse_what_does_not_fit_them(games):
    job = "sim", games, "--positions", 5, "--name", "other", "--thin", "--local"
    assert "exclude each other" in refusal(*job, "--bench")
    assert "as its judge" in refusal(*job, "--model-use", "candidates")
    with pytest.raises(rackmill.RackmillError, match="leave out --ranking-loss"):
        rackmill.train(games, games / "run", sims=games, ranking_loss="pairwise", **TRAINING)


def test_training_sees_the_summaries_that_play_does(labels, siblings, builtin):
    summarizer = core.Summarizer(builtin.tables)
    cases = (labelled_moves(builtin.tiles, label) for label in labels[:200].to_pylist())
    played = np.concatenate([summarize_moves(summarizer, *case) for case in cases])
    assert np.array_equal(siblings.summaries.numpy(), played)


def test_luck_that_a_positions_moves_share_changes_no_loss(siblings):
    forecast = rackmill.load_net("starter").forecast(siblings.summaries)
    luck = torch.randn(len(siblings), generator=torch.Generator().manual_seed(1))[siblings.groups()]
    lucky = siblings.with_fields(
        win=siblings.win + luck / 10, later_spread=siblings.later_spread + 30 * luck
    )
    losses = sibling_losses(forecast, siblings)
    assert losses.sum() > 0
    assert torch.allclose(sibling_losses(forecast, lucky), losses, atol=1e-4)


def tiles_in(move):
    return len(move.split()[-1].replace(".", ""))


def test_a_net_learns_the_differences_in_its_labels(games, labels, builtin, tmp_path):
    # The labels are changed to favour long moves, which the games do not.
    biased = shutil.copytree(games, tmp_path / "games")
    folder, rows = SimFolder.named(biased), labels.to_pylist()
    for label in rows:
        lengths = np.array([tiles_in(move) for move in label["move"]])
        label["equity"] += 20 * lengths
        label["win"] += 0.08 * lengths
        label["outcomes"] = (np.array(label["outcomes"]) + 20 * lengths[:, None]).tolist()
    (block,) = folder.blocks()
    folder.store.delete(block.span.file_name)
    folder.finish(block, pa.Table.from_pylist(rows, labels.schema))

    moves = rackmill.Analyzer().position(next(r["cgp"] for r in rows if r["unseen"] > 50)).moves(60)
    lengths = [tiles_in(move.text) for move in moves]
    summaries, slopes = torch.from_numpy(rackmill.net_inputs(moves).summaries), []
    for source in (games, biased):
        run = rackmill.train(
            games,
            tmp_path / f"run{len(slopes)}",
            sims=source,
            steps=40,
            learning_rate=0.02,
            **TRAINING,
        )
        later = rackmill.load_net(run.path)(summaries)["spread"].detach()
        slopes.append(np.polyfit(lengths, later, 1)[0])
    assert slopes[1] > slopes[0] + 5


@pytest.mark.parametrize(
    "split", [{"accumulate": 3}, pytest.param({"workers": 2}, marks=pytest.mark.slow)]
)
def test_a_run_on_labels_resumes_and_splits_to_the_same_net(games, tmp_path, monkeypatch, split):
    options = TRAINING | {"sims": games, "steps": 6}
    whole = rackmill.train(games, tmp_path / "whole", **options)
    assert load_checkpoint(whole.path).record.plan.sims.a_step == 128
    assert whole.losses["ranking"] > 0
    fail_at(monkeypatch, 3, interrupt)
    with pytest.raises(KeyboardInterrupt):
        rackmill.train(games, tmp_path / "parts", checkpoint_seconds=0, **options)
    assert_same_net(
        rackmill.train(games, tmp_path / "parts", **options, **split).path, whole.path, 1e-3
    )


@pytest.mark.parametrize("start", [{"preset": "native"}, {"init": "starter-1"}])
def test_a_native_net_learns_from_deep_labels_of_cgps_and_skips_endgames(
    games, builtin, tmp_path, start
):
    cgps = [format_cgp(position, builtin.tiles) for position in positions(builtin, 2)]
    (tmp_path / "all.cgp").write_text("\n".join(cgps))
    settings = {"plies": 1, "candidates": 5, "iterations": 30, "local": True}
    deep = rackmill.sim(tmp_path / "all.cgp", out=tmp_path / "deep", **settings).path
    assert min(table_of(deep)["unseen"].to_pylist()) <= 7
    options = {"steps": 3, "batch_size": 4, "seed": 1, "local": True} | start
    taught, plain = (
        load_checkpoint(rackmill.train(games, tmp_path / name, sims=sims, **options).path)
        for name, sims in (("taught", deep), ("plain", None))
    )
    assert taught.checksum != plain.checksum
