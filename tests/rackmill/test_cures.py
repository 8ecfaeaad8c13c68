"""Each of these tests damages a file, does as the error advises, and finds all well again."""

import re
import shlex
import shutil

import pytest

import rackmill
from labelers.scrabble import sim_plan
from tests.support.helpers import REPOSITORY, rows_of, run

SIM = {"plies": 1, "candidates": 3, "iterations": 2, "seed": 1, "local": True}


def advice_of(job):
    with pytest.raises(rackmill.RackmillError) as raised:
        job()
    return str(raised.value)


def repair_as_told(advice):
    folder = re.search(r"run rackmill verify (.*) --repair", advice)[1]
    assert not rackmill.verify(*shlex.split(folder), local=True).ok
    repaired = rackmill.verify(*shlex.split(folder), repair=True, local=True)
    assert all("rackmill match --out" in problem for problem in repaired.problems.values())
    return repaired.repairs


def ruin(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


@pytest.mark.parametrize("file", ["results/0000000020-0000000039.parquet", "requests/000001.json"])
def test_a_match(toy_options, tmp_path, file):
    out = tmp_path / "my match"
    rackmill.match("softmax", "hasty", 10, out=out, local=True, **toy_options)
    whole = rackmill.match(pairs=20, out=out, local=True)
    ruin(out / file)
    assert repair_as_told(advice_of(lambda: rackmill.match(out=out, local=True)))
    assert rackmill.match(out=out, local=True) == whole
    assert rackmill.verify(out).ok
    ruin(out / "assets/small.kwg")
    assert "delete it and repeat the command" in rackmill.verify(out).problems["assets/small.kwg"]
    (out / "assets/small.kwg").unlink()
    assert rackmill.match(out=out, local=True, **toy_options) == whole


def test_a_lost_last_request_costs_no_game(dataset):
    whole = rows_of(rackmill.generate(dataset, 330, local=True).path)
    (dataset / "requests/000001.json").unlink()
    assert list(repair_as_told(str(rackmill.verify(dataset, local=True).problems))) == ["requests"]
    assert rows_of(dataset) == whole


@pytest.mark.parametrize("file", ["sim.json", "positions/000000.plan", "positions/000001.plan"])
def test_a_lost_file_of_sim_labels(dataset, file):
    for count in (2, 4):
        rackmill.sim(dataset, count, **SIM)
    (dataset / "labels/sim" / file).unlink()
    (problem,) = rackmill.verify(dataset, local=True).problems.values()
    assert repair_as_told(problem) == {file: "was made again"}
    assert rackmill.sim(dataset, 6, local=True).positions == 6


@pytest.mark.parametrize("lost", [[], [0], [1], [2]])
@pytest.mark.parametrize("damage", [ruin, lambda file: shutil.rmtree(file.parent)])
def test_a_datasets_requests(dataset, pristine_dataset, damage, lost):
    rackmill.generate(dataset, 330, shard_games=20, local=True)
    whole, shards = rows_of(dataset), sorted(dataset.glob("games/*"))
    damage(dataset / "requests/000000.json")
    for index in lost:
        shards[index].unlink()
    repair_as_told(advice_of(lambda: rackmill.generate(dataset, 330, local=True)))
    rackmill.generate(dataset, 330, local=True)
    assert (rows_of(dataset), sorted(dataset.glob("games/*"))) == (whole, shards)


@pytest.mark.parametrize("of_dataset", [True, False])
@pytest.mark.parametrize(
    ("files", "labels_kept"),
    [
        (["sim.json"], 20),
        (["positions/000001.plan"], 20),
        (["0000000008-0000000015.parquet"], 12),
        (["positions/000001.plan", "0000000008-0000000015.parquet"], 8),
    ],
)
def test_sim_labels(dataset, tmp_path, monkeypatch, of_dataset, files, labels_kept):
    monkeypatch.setattr(sim_plan, "BLOCK_POSITIONS", 8)
    source, folder, where = dataset, dataset / "labels/sim", {}
    if not of_dataset:
        source, folder = tmp_path / "positions.cgp", tmp_path / "labels"
        analyzer, where = rackmill.Analyzer(), {"out": folder}
        source.write_text("\n".join(analyzer.stored_position(dataset, n, 3).cgp for n in range(20)))
    rackmill.sim(source, 20, **SIM, **where)
    whole = rows_of(folder, ".")
    for file in files:
        ruin(folder / file)

    def read():
        rackmill.sim(source, 20, local=True, **where)
        rackmill.export_sims(folder, tmp_path / "sims.jsonl")

    assert repair_as_told(advice_of(read)).keys() >= set(files)
    assert len(rows_of(folder, ".")) == labels_kept
    read()
    assert rows_of(folder, ".") == whole


def test_a_damaged_sim_json_blocks_nothing_else_and_older_labels_are_set_aside(tmp_path):
    dataset = shutil.copytree(REPOSITORY / "tests/samples/dataset-v1", tmp_path / "d")
    shutil.copytree(REPOSITORY / "tests/samples/sim-v1", dataset / "labels/sim")
    ruin(dataset / "labels/sim/sim.json")
    with pytest.warns(UserWarning, match="sim.json is damaged"):
        assert list(rackmill.info(dataset).labels) == ["targets-all", "targets-one"]
    with pytest.warns(UserWarning, match="sim.json is damaged"):
        assert rackmill.report(dataset)
    assert "labels/sim/sim.json is damaged" in run("verify", dataset, "--local", status=1).stdout
    assert "labels/sim/sim.json was moved" in run("verify", dataset, "--local", "--repair").stdout
    assert list(dataset.glob("labels/sim/set-aside/*/*.parquet"))
    assert rackmill.sim(dataset, 3, **SIM).positions == 3


@pytest.mark.parametrize("folder", ["games", "labels/targets-one"])
def test_a_shard(dataset, pristine_dataset, folder):
    ruin(min(dataset.glob(f"{folder}/*")))
    repair_as_told(str(rackmill.verify(dataset, local=True).problems))
    assert rows_of(dataset, folder) == rows_of(pristine_dataset, folder)


def test_a_shard_that_training_meets(dataset):
    ruin(min(dataset.glob("games/*")))
    repair_as_told(advice_of(lambda: list(rackmill.Stream(dataset, batch_size=16, end_step=40))))
    assert len(list(rackmill.Stream(dataset, batch_size=16, end_step=40))) == 40


def test_a_runs_record_and_its_last_checkpoint(tmp_path):
    dataset = REPOSITORY / "tests/samples/dataset-v1"
    folder = shutil.copytree(REPOSITORY / "tests/samples/run-v1", tmp_path / "run")
    rackmill.train(dataset, folder, local=True)
    ruin(last := max(folder.glob("checkpoints/*")))
    assert "previous one if you delete it" in advice_of(
        lambda: rackmill.train(dataset, folder, local=True)
    )
    last.unlink()
    assert rackmill.train(dataset, folder, local=True).steps == 4
    ruin(folder / "run.json")
    init = advice_of(lambda: rackmill.train(dataset, folder, local=True)).partition("--init ")[2]
    assert (
        rackmill.train(
            dataset, tmp_path / "new", init=init, steps=1, batch_size=16, local=True
        ).steps
        == 1
    )
