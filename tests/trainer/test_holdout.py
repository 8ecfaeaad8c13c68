"""No copy of a held-out game of Scrabble is trained on, and a run needs a turn to learn from."""

import json
import re
import shutil

import pytest
import torch

import rackmill
from labelers.holdout import Holdout, is_held_out
from schemas.dataset import Dataset
from schemas.scrabble.games import GAMES
from tests.support.helpers import rows_of

QUICK = {"plies": 1, "iterations": 2, "candidates": 2, "seed": 1, "local": True}
NATIVE = {"preset": "native", "steps": 1, "batch_size": 16, "seed": 1, "local": True}


@pytest.fixture(scope="module")
def imports(toy_options, tmp_path_factory):
    """`logs` has each game twice. `gcg` has them again, with exchanges given as counts."""
    folder = tmp_path_factory.mktemp("imports")
    rackmill.generate(folder / "d", 100, seed=3, opening_plies=0, local=True, **toy_options)
    for name in ("a.csv", "b.csv.gz", "records"):
        rackmill.export_games(folder / "d", folder / name, gcg=name == "records")
    for file in folder.glob("records/*"):
        file.write_text(re.sub(r" -([A-Z]+) ", lambda m: f" -{len(m[1])} ", file.read_text()))
    logs = [folder / "a.csv", folder / "b.csv.gz"]
    rackmill.import_games(logs, folder / "logs", shard_games=70, **toy_options)
    rackmill.import_games(folder / "records", folder / "gcg", **toy_options)
    return folder


@pytest.fixture
def logs(imports, tmp_path):
    return shutil.copytree(imports / "logs", tmp_path / "logs")


def plays(*datasets):
    games = (game for dataset in datasets for game in rows_of(dataset).to_pylist())
    return {game["game_id"]: tuple(game["score"]) for game in games}


def ids_of(batches):
    return [each for batch in batches for each in batch.game_id[batch.weight > 0].tolist()]


def test_copies_fall_on_one_side_in_every_dataset(imports):
    datasets = [imports / "logs", imports / "gcg"]
    stream, games = rackmill.Stream(datasets, batch_size=16, end_step=50), plays(*datasets)
    held, trained = ids_of([stream.held_out(1000)]), set(ids_of(stream))
    assert len(held) == 3 * len(set(map(games.get, held))) > 0
    assert not set(map(games.get, held)) & set(map(games.get, trained))
    assert sum(use.games for use in stream.uses(1)) == len(trained) == 300 - len(held)


def test_an_imports_training_games_are_counted_from_footers(imports, monkeypatch):
    dataset = Dataset(imports / "logs")
    held = Holdout(GAMES).mask(dataset, rows_of(imports / "logs"))
    monkeypatch.delattr(Dataset, "read_games")
    assert Holdout(GAMES).training_counts(dataset, list(dataset.shards())).sum() == (~held).sum()


def test_a_stream_with_a_version_1_log_goes_on_by_id(logs, tmp_path):
    first = tmp_path / f"log/passes/{Dataset(logs).manifest.identity[:16]}/000000.json"
    first.parent.mkdir(parents=True)
    first.write_text(json.dumps({"format_version": 1, "first_row": 0, "games": [[0, 199]]}))
    ids = rows_of(logs)["game_id"].to_numpy()
    stream = rackmill.Stream(logs, batch_size=16, end_step=12, log=tmp_path / "log")
    assert sorted(ids_of(stream)) == ids[~is_held_out(ids)].tolist()


def test_held_out_labels_are_of_the_games_that_no_run_ranks(logs, imports, tmp_path):
    held = set(ids_of([rackmill.Stream(logs, batch_size=16).held_out(1000)]))
    for positions in (2, len(held)):
        rackmill.sim(logs, positions, held_out=True, **QUICK)
    assert set(rows_of(logs, "labels/sim")["game_id"].to_pylist()) == held
    moved = shutil.copytree(logs / "labels/sim", tmp_path / "moved")
    for dataset, labels in ((logs, moved), (imports / "gcg", logs)):
        with pytest.raises(rackmill.RackmillError, match="are of held-out games"):
            next(iter(rackmill.Stream(dataset, batch_size=16, sims=labels)))


def test_labels_that_were_held_out_by_id_go_on_and_grade_no_newer_net(logs, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Holdout, "is_by_content", lambda *_: False)
        rackmill.sim(logs, 2, held_out=True, **QUICK)
    assert rackmill.sim(logs, 8, local=True).positions == 8
    assert is_held_out(rows_of(logs, "labels/sim")["game_id"]).all()

    rackmill.train(logs, tmp_path / "run", **NATIVE)
    rackmill.export(tmp_path / "run", net := tmp_path / "net.rmnet")
    with pytest.raises(rackmill.RackmillError, match="held out different games"):
        rackmill.grade(f"net:{net}", logs, local=True)
    rackmill.sim(logs, 2, held_out=True, name="new", **QUICK)
    assert rackmill.grade(f"net:{net}", logs / "labels/new", local=True)["all"].positions == 2


@pytest.mark.parametrize("net", [{"preset": "tiny"}, {"preset": "native"}, {"model": "own"}])
def test_games_with_no_turn_to_learn_from_are_refused(pristine_dataset, tmp_path, net):
    class Blind(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.wdl = torch.nn.Linear(1, 3)

        def forward(self, board, scalars):
            return {"wdl": self.wdl(scalars[:, :1])}

    rackmill.export_games(pristine_dataset, tmp_path / "all", gcg=True)
    records = "".join(file.read_text() for file in sorted(tmp_path.glob("all/*"))[:5])
    (tmp_path / "a.gcg").write_text(
        re.sub(r"(?m)^(#description.*?)\d+( sampled| opening)", r"\g<1>99\2", records)
    )
    rackmill.import_games(tmp_path / "a.gcg", tmp_path / "d")
    net = {"model": Blind()} if "model" in net else net
    with pytest.raises(
        rackmill.RackmillError, match=r"none of the \d training games .* known rack"
    ):
        rackmill.train(
            [pristine_dataset, tmp_path / "d"], tmp_path / "run", steps=1, local=True, **net
        )
    with pytest.raises(rackmill.RackmillError, match="known rack"):
        rackmill.Stream(tmp_path / "d", batch_size=16)
