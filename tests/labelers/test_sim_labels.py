"""`rackmill sim`, its export and grading, and distillation."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

import rackmill
from engine.scrabble.features import candidate_features
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.search import Searcher
from engine.scrabble.sim import labelled_moves
from labelers.holdout import is_held_out
from labelers.scrabble import sim_plan, sims
from schemas.scrabble.sims import SimFolder
from tests.support.helpers import (
    positions,
    rows_of,
    run,
    snapshot,
    start,
    stored_features,
    wait_until,
)
from trainer.checkpoints import load_checkpoint
from trainer.scrabble.groups import group_stream
from trainer.scrabble.ranking import Candidates, ranking_losses

QUICK = {"plies": 1, "candidates": 4, "iterations": 4, "seed": 1, "local": True}


def labels(dataset, name="sim"):
    return rows_of(dataset, f"labels/{name}")


def keys(rows):
    return list(zip(rows["game_id"].to_pylist(), rows["turn"].to_pylist(), strict=True))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(sim_plan, "BLOCK_POSITIONS", 128)


def test_extending_adds_no_duplicate_and_changes_no_label(dataset):
    rackmill.sim(dataset, 100, **QUICK)
    before = labels(dataset)
    assert rackmill.sim(dataset, 400, local=True).positions == 400
    rackmill.sim(dataset, 400, name="at-once", workers=1, **QUICK)
    rows = labels(dataset)
    assert rows[:100] == before
    assert rows == labels(dataset, "at-once")
    assert len(set(keys(rows))) == 400
    assert len(set(rows["game_id"].to_pylist()[:290])) == 290  # one from each game first

    rackmill.generate(dataset, 400, local=True)
    rackmill.sim(dataset, 600, local=True)
    query = (
        f"SELECT count(*), count(DISTINCT (game_id, turn)) FROM '{dataset}/labels/sim/*.parquet'"
    )
    assert duckdb.sql(query).fetchall() == [(600, 600)]
    assert rackmill.info(dataset).labels["sim"] == 600
    assert rackmill.verify(dataset, local=True).problems == {}


def test_two_runs_at_once_agree(dataset):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda count: rackmill.sim(dataset, count, **QUICK), (200, 290)))
    assert len(set(keys(labels(dataset)))) == len(labels(dataset)) == 290


def test_an_interrupted_run_keeps_its_labels_and_ends_in_few_files(dataset, monkeypatch):
    monkeypatch.setattr(sims, "SAVE_SECONDS", 0)
    done, label, stop_at = [], sims.SimLabeller._label, 150

    def counted(self, planned, situation):
        if len(done) == stop_at:
            raise rackmill.RackmillError("stopped")
        done.append(planned["position"])
        return label(self, planned, situation)

    monkeypatch.setattr(sims.SimLabeller, "_label", counted)
    with pytest.raises(rackmill.RackmillError, match="stopped"):
        rackmill.sim(dataset, 200, workers=1, **QUICK)
    job = rackmill.info(dataset).unfinished["sim"]
    assert (job.done, job.total) == (150, 200)
    assert rackmill.export_sims(dataset, dataset / "so-far.jsonl") == 150
    stop_at = None
    rackmill.sim(dataset, 200, local=True)
    assert sorted(done) == list(range(200))
    assert len(list(dataset.glob("labels/sim/**/*.par*"))) == 2


@pytest.mark.slow
def test_a_run_killed_on_ray_resumes(dataset):
    job = "sim", dataset, "--positions", 1500, "--plies", 2, "--iterations", 24, "--seed", 1
    driver = start(*job)
    wait_until(lambda: list(dataset.glob("labels/sim/parts/*.part")))
    driver.kill()
    driver.wait()
    assert 0 < rackmill.info(dataset).labels["sim"] < 1500
    run(*job, "--local")
    assert labels(dataset)["position"].to_pylist() == list(range(1500))
    assert len(set(keys(labels(dataset)))) == 1500


def test_filters_hold_and_a_shortage_is_labelled_whole(dataset, builtin):
    rackmill.sim(
        dataset, 10_000, phase="late", max_unseen=25, max_spread=40, held_out=True, **QUICK
    )
    rows = labels(dataset)
    assert 5 < len(rows) < 100
    assert is_held_out(rows["game_id"]).all()
    for label in rows.to_pylist():
        position = labelled_moves(builtin.tiles, label)[0].position
        assert 8 <= label["unseen"] == position.bag + 7 <= 25
        assert abs(position.scores[0] - position.scores[1]) <= 40
    with pytest.raises(rackmill.RackmillError, match="no position that passes"):
        rackmill.sim(dataset, 5, name="none", min_unseen=99, **QUICK)


@pytest.mark.parametrize("racks", ["uniform", "leave"])
def test_a_label_holds_all_that_the_net_and_the_sim_saw(dataset, builtin, racks):
    rackmill.sim(dataset, 60, opponent_racks=racks, **QUICK)
    games = rows_of(dataset)
    ids = games["game_id"].to_pylist()
    compared = 0
    for label in labels(dataset).to_pylist():
        row, turn = ids.index(label["game_id"]), label["turn"]
        game = games[row : row + 1].to_pylist()[0]
        kept = list(game["rack"][turn - 1]) if turn and racks == "leave" else []
        for tile in game["tiles"][turn - 1].replace(".", "") if kept else "":
            kept.remove("?" if tile.islower() else tile)
        assert label["cgp"].split()[1] == f"{game['rack'][turn]}/{''.join(kept)}"
        assert label["opponent_racks"] == racks
        situation, moves = labelled_moves(builtin.tiles, label)
        for move in moves:
            if move.text == f"{game['place'][turn] or 'exch'} {game['tiles'][turn]}":
                stored = stored_features(builtin, games, [(row, turn)])
                assert all(
                    map(np.array_equal, stored, candidate_features(builtin, [(situation, [move])]))
                )
                compared += 1
    assert compared > 40


def test_other_settings_are_refused_and_nothing_is_lost(dataset, tmp_path):
    rackmill.sim(dataset, 10, **QUICK)
    before = snapshot(dataset)
    table = rackmill.win_table(dataset, tmp_path / "own.csv")
    for change, cause in [
        ({"plies": 2}, "plies 1, not 2"),
        ({"opponent_racks": "leave"}, "opponent-racks inferred, not leave"),
        ({"seed": 2}, "seed 1, not 2"),
        ({"phase": "late"}, "phase unset, not late"),
        ({"win_table": table}, "win-table wins.csv, not own.csv"),
    ]:
        with pytest.raises(rackmill.RackmillError, match=f"{cause}.*another --name"):
            rackmill.sim(dataset, 20, **QUICK | change)
    assert snapshot(dataset) == before


@pytest.mark.parametrize("racks", ["inferred", "uniform"])
def test_a_cgps_last_move_is_read_if_racks_are_inferred(pristine_dataset, tmp_path, racks):
    (file := tmp_path / "game.cgp").write_text(run("show", pristine_dataset, 5, "--cgp").stdout)
    rackmill.sim(file, out=tmp_path / "labels", opponent_racks=racks, **QUICK)
    labels = pq.read_table(next((tmp_path / "labels").glob("*.parquet"))).to_pydict()
    scores = rows_of(pristine_dataset)["score"][5].as_py()
    assert labels["opponent_racks"] == ["uniform", *[racks] * (len(scores) - 1)]
    assert labels["last_score"][1:] == [
        score if racks == "inferred" else 0 for score in scores[:-1]
    ]


def test_a_file_of_cgps_is_labelled_extended_and_exported(builtin, tmp_path):
    cgps = [format_cgp(position, builtin.tiles) for position in positions(builtin, 1)]
    file, out = tmp_path / "positions.cgp", tmp_path / "labels"
    file.write_text("\n".join(cgps[:5] * 2))
    assert rackmill.sim(file, out=out, **QUICK).positions == 5
    before = snapshot(out)
    finished = cgps[-1].split()[0] + " /A 1/2 0"
    for bad, cause in [("nonsense", "a CGP has"), (finished, "the player to move has no tiles")]:
        file.write_text(f"{cgps[6]}\n\n{bad}\n")
        with pytest.raises(rackmill.RackmillError, match=f"positions.cgp, line 3: {cause}"):
            rackmill.sim(file, out=out, local=True)
    assert snapshot(out) == before

    file.write_text("\n".join(cgps))
    run("sim", file, "--out", out, "--local")
    run("export", out, "--out", tmp_path / "labels.jsonl.zst")
    assert (tmp_path / "labels.jsonl.zst").read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    lines = pa.input_stream(tmp_path / "labels.jsonl.zst").read().splitlines()
    exported = list(map(json.loads, lines))
    assert [label["cgp"].split()[0] for label in exported] == [cgp.split()[0] for cgp in cgps]
    assert exported[0]["game_id"] is None
    assert {"move", "static_equity", "win_se", "equity_se", "dropped"} < exported[0]["candidates"][
        0
    ].keys()


def test_a_damaged_label_file_is_found_set_aside_and_made_again(dataset):
    rackmill.sim(dataset, 20, **QUICK)
    before, file = labels(dataset), "labels/sim/0000000000-0000000019.parquet"
    (dataset / file).write_bytes(b"ruined")
    assert list(rackmill.verify(dataset, local=True).problems) == [file]
    assert rackmill.verify(dataset, repair=True, local=True).ok
    rackmill.sim(dataset, 20, local=True)
    assert labels(dataset) == before


def test_grades_follow_from_the_labels(dataset, builtin):
    rackmill.sim(dataset, 150, **QUICK)
    rows = labels(dataset).to_pylist()
    picks = []
    for row in rows:
        hastys = Searcher(builtin).moves(labelled_moves(builtin.tiles, row)[0].position, 1)[0]
        picks.append(row["move"].index(hastys.text))
    lost = [100 * max(r["win"][0] - r["win"][n], 0) for r, n in zip(rows, picks, strict=True)]
    grades = rackmill.grade("hasty", dataset, local=True)
    assert list(grades) == ["opening", "early", "middle", "late", "all"]
    assert sum(each.positions for each in grades.values()) == 2 * 150
    assert grades["all"].win_points_lost == pytest.approx(np.mean(lost))
    assert grades["all"].agreement == pytest.approx(np.mean(np.equal(picks, 0)))


@pytest.mark.parametrize("settings", [{}, {"model": "starter"}, {"opponent_racks": "leave"}])
def test_an_unlisted_move_is_charged_as_if_the_sim_had_listed_it(dataset, tmp_path, settings):
    for name, candidates in (("one", 1), ("many", 12)):
        rackmill.sim(dataset, 30, name=name, **QUICK | settings | {"candidates": candidates})
    out = tmp_path / "grades.parquet"
    grade = rackmill.grade(third_best, dataset / "labels/one", out=out, local=True)["all"]
    charged, wanted = [], []
    many = labels(dataset, "many").to_pylist()
    for row, label in zip(pq.read_table(out).to_pylist(), many, strict=True):
        wins = dict(zip(label["move"], label["win"], strict=True))
        if {row["move"], row["best_move"]} <= wins.keys():
            charged.append(row["win_points_lost"])
            wanted.append(100 * (wins[row["best_move"]] - wins[row["move"]]))
    assert len(charged) > 20
    assert min(charged) < 0 < max(charged)
    assert charged == pytest.approx(wanted, abs=1e-4)
    assert grade.agreement < 0.3


def third_best(positions):
    return [position.moves(3)[-1] for position in positions]


def test_a_graded_player_is_not_held_to_the_sims_candidates(dataset):
    rackmill.sim(dataset, 40, **QUICK | {"candidates": 1})
    hasty, net = (rackmill.grade(spec, dataset, local=True) for spec in ("hasty", "net:starter"))
    assert net["all"].agreement < hasty["all"].agreement == 1


def one_group(wins, errors):
    real = torch.tensor([[True] * len(wins)])
    figures = {"win": torch.tensor([wins]), "win_se": torch.tensor([errors])}
    return Candidates(planes=real, scalars=real, real=real, weight=torch.ones(1), **figures)


@pytest.mark.parametrize("kind", ["listwise", "pairwise", "top-k"])
def test_a_ranking_loss_prefers_the_sims_order_and_less_when_it_is_unsure(kind):
    def penalty(error):
        group = one_group([55.0, 52.0, 50.0, 48.0, 45.0], [error] * 5)
        chances = (group.win[0] / 100, group.win[0].flip(0) / 100)
        logits = (torch.stack([1 - c, 0 * c + 1e-9, c], dim=1).log() for c in chances)
        right, wrong = (float(ranking_losses(kind, each, group)) for each in logits)
        return wrong - right

    assert penalty(0.1) > penalty(10) > 0


def test_ranks_together_see_the_groups_of_one_and_no_held_out_game(dataset):
    rackmill.sim(dataset, 290, **QUICK)
    mix = rackmill.Stream(dataset, batch_size=256)._mix
    stream = group_stream(SimFolder.named(dataset), 290, seed=1, batch_size=256, mix=mix)
    training = int((~is_held_out(labels(dataset)["game_id"])).sum())

    def seen(rank, ranks, steps=range(100)):
        return torch.cat(
            [groups.scalars[:, 0].unsqueeze(0) for groups in stream.batches(steps, rank, ranks)]
        )

    whole = seen(0, 1)
    assert torch.equal(whole, torch.cat([seen(rank, 3) for rank in range(3)], dim=1))
    assert torch.equal(whole[60:], seen(0, 1, range(60, 100)))
    first_pass = {tuple(row) for row in whole.flatten(0, 1)[:training].tolist()}
    assert len(first_pass) == training
    assert not first_pass & set(map(tuple, stream.held_out(800).scalars[:, 0].tolist()))


def test_distilling_balances_its_head_and_needs_its_labels_to_resume(dataset, tmp_path):
    rackmill.sim(dataset, 200, **QUICK)
    options = {"preset": "tiny", "steps": 2, "batch_size": 16, "accumulate": 2, "local": True}
    result = rackmill.train(
        dataset, tmp_path / "run", sims=dataset, ranking_loss="pairwise", **options
    )
    assert result.base_rates["ranking"] == pytest.approx(np.log(2))
    assert 0 < load_checkpoint(tmp_path / "run").head_weights["ranking"] != 1
    with pytest.raises(rackmill.RackmillError, match="other --sims"):
        rackmill.train(dataset, tmp_path / "run", **options)
    shutil.rmtree(dataset / "labels/sim")
    with pytest.raises(rackmill.RackmillError, match="has no sim labels"):
        rackmill.train(dataset, tmp_path / "other", sims=dataset, **options)


@pytest.mark.slow
def test_a_short_fine_tune_lowers_the_held_out_ranking_loss(tmp_path):
    games, common = tmp_path / "games", {"seed": 1, "local": True}
    rackmill.generate(games, 4000, **common)
    rackmill.sim(games, 2000, plies=2, candidates=16, iterations=24, **common)
    rackmill.train(games, tmp_path / "first", preset="tiny", steps=150, **common)
    rackmill.train(
        games,
        tmp_path / "tuned",
        init=tmp_path / "first",
        sims=games,
        steps=200,
        workers=2,
        **common,
    )
    curve = [
        point["losses"]["ranking"]
        for point in load_checkpoint(tmp_path / "tuned").history["held_out"]
    ]
    print("held-out ranking loss:", curve)
    assert curve[-1] < 0.95 * curve[0]
