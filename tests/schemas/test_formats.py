"""Data from every release must keep opening. `samples/` is added to, never regenerated."""

import json
import shutil
from dataclasses import replace

import pytest

import rackmill
from engine.errors import StorageError
from schemas.dataset import Dataset
from schemas.layout import Shard
from schemas.parquet import TableFormat, checksum
from schemas.pipelines import PipelineFolder
from schemas.scrabble.games import GAMES
from schemas.scrabble.native_nets import NativeNetFile
from tests.support.helpers import REPOSITORY, rows_of, snapshot
from trainer.checkpoints import load_checkpoint


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(REPOSITORY / "tests/samples/dataset-v1", tmp_path / "d")


def test_version_1_opens_whole(sample):
    found = rackmill.info(sample)
    assert (found.games, found.seed, found.lexicon) == (12, 1, "small.kwg")
    assert found.labels == {"targets-all": 12, "targets-one": 12}
    assert rackmill.verify(sample, sample=1, local=True).problems == {}


def test_version_1_can_be_labelled_again(sample):
    before = rows_of(sample, "labels/targets-one").drop_columns("spread")
    shutil.rmtree(sample / "labels")
    rackmill.label(sample, local=True)
    assert rows_of(sample, "labels/targets-one").drop_columns("spread") == before


@pytest.mark.parametrize("name", ["dataset.json", "requests/000000.json"])
def test_a_later_document_asks_for_an_upgrade(sample, name):
    fields = json.loads((sample / name).read_text())
    (sample / name).write_text(json.dumps(fields | {"format_version": 99}))
    with pytest.raises(rackmill.RackmillError, match="upgrade Rackmill"):
        rackmill.info(sample)


def test_a_later_shard_asks_for_an_upgrade(sample):
    rows = Dataset(sample).read_games(GAMES, Shard(0, 7)).rows
    with pytest.raises(StorageError, match="upgrade Rackmill"):
        GAMES.decode(TableFormat(99, GAMES.columns).encode(rows, {}), "shard", "")


def test_version_1_sim_labels_open_verify_and_repeat(sample):
    labels = shutil.copytree(REPOSITORY / "tests/samples/sim-v1", sample / "labels/sim")
    assert rackmill.verify(sample, local=True).ok
    assert rackmill.export_sims(sample, sample / "sims.jsonl") == 3
    before = rows_of(sample, "labels/sim")
    (labels / "0000000000-0000000002.parquet").unlink()
    assert rackmill.sim(sample, 5, local=True).positions == 5
    assert rows_of(sample, "labels/sim")[:3] == before


def test_a_recipes_version_2_results_and_its_spending_are_read(tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/pipeline-v2", tmp_path / "p")
    rackmill.report(folder)
    assert "against softmax" in (folder / "report.html").read_text()
    assert 0 < PipelineFolder(folder).spent() < 10


def test_a_version_1_import_opens_whole():
    checked = rackmill.verify(REPOSITORY / "tests/samples/imported-v1", local=True)
    assert (checked.ok, checked.games) == (True, 1)


def test_a_version_1_recipe_folder_and_run_are_reported(tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/pipeline-v1", tmp_path / "p")
    shutil.copytree(REPOSITORY / "tests/samples/run-v1", folder / "base/run")
    rackmill.report(folder)
    page = (folder / "report.html").read_text()
    assert "over 100 pairs" in page
    assert "Training of base" in page


# The figures below are what the release that wrote the samples gave when it continued them.


@pytest.mark.parametrize(
    ("name", "net", "games"),
    [("transformer", "base", "217c557cf796229e"), ("native", "generation-1", "bd1a3852bc110640")],
)
def test_a_recipe_that_a_release_left_half_done_ends_with_its_games(tmp_path, name, net, games):
    sample = REPOSITORY / f"tests/samples/half-run-{name}-v1"
    out = shutil.copytree(sample, tmp_path / "out")
    kept = {file: data for file, data in snapshot(out).items() if file.name != "results.json"}
    result = rackmill.run(f"{sample}.toml", out, local=True)
    assert checksum(rows_of(out / net / "games"))[:16] == games
    assert kept.items() <= snapshot(out).items()
    assert (result.nets[-1].name, result.nets[-1].against["hasty"].pairs) == (net, 4)


def test_a_version_1_dataset_grows_as_its_release_would_have_grown_it(sample):
    rackmill.generate(sample, 60, local=True)
    assert checksum(rows_of(sample))[:16] == "260ef0b6cc1babe4"


def test_a_version_1_match_goes_on_as_its_release_would_have(sample, tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/match-v1", tmp_path / "match")
    files = {"lexicon": sample / "assets/small.kwg", "tiles": sample / "assets/small.csv"}
    rackmill.match("softmax", "hasty", 40, out=folder, local=True, **files)
    assert checksum(rows_of(folder, "results"))[:16] == "80563dae30400ad0"


def test_a_version_1_tournament_opens_with_its_times_and_grows(tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/tournament-v1", tmp_path / "tournament")
    before = snapshot(folder)
    _, softmax = rackmill.tournament(out=folder, local=True).standings
    assert snapshot(folder) == before
    assert (softmax.win_rates, round(softmax.elo)) == (
        {"hasty": pytest.approx(0.2500, abs=1e-4)},
        -159,
    )
    assert softmax.cpu_seconds_a_move == pytest.approx(5.48e-05, rel=0.01)
    assert rackmill.tournament(pairs=9, out=folder, local=True).pairs == 9


def test_a_version_1_run_ends_with_its_releases_weights(sample, tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/run-v1", tmp_path / "run")
    assert load_checkpoint(folder).step == 2
    assert rackmill.train(sample, folder, local=True).steps == 4
    # The last two steps moved each of these by more than 0.002.
    weights = load_checkpoint(folder).net["placement_heads.weight"][0, :4]
    assert weights == pytest.approx([0.010871, 0.071168, 0.349371, 0.300027], abs=1e-4)


def test_a_version_1_native_net_still_plays_its_games():
    checked = rackmill.verify(REPOSITORY / "tests/samples/native-dataset-v1", sample=1, local=True)
    assert (checked.problems, checked.regenerated) == ({}, 20)


def test_a_version_1_native_run_is_exported_as_its_release_exported_it(tmp_path):
    samples = REPOSITORY / "tests/samples"
    rackmill.export(samples / "native-run-v1", tmp_path / "net.rmnet")
    expected = samples / "native-dataset-v1/assets/nets/player.rmnet"
    ours, theirs = (
        NativeNetFile.decode("net", x.read_bytes()) for x in (tmp_path / "net.rmnet", expected)
    )
    assert (ours.net.identity, ours.origin) == (theirs.net.identity, theirs.origin)


def test_only_another_game_is_named_in_a_manifest(sample):
    stored, scrabble = json.loads((sample / "dataset.json").read_text()), Dataset(sample).manifest
    assert {"format_version": 1} | scrabble.to_fields() == stored
    other = replace(scrabble, game="go")
    assert other.identity != scrabble.identity
    (sample / "dataset.json").write_text(json.dumps(stored | other.to_fields()))
    for job in (rackmill.info, rackmill.verify):
        with pytest.raises(rackmill.RackmillError, match="of the game go; upgrade Rackmill"):
            job(sample)
    with pytest.raises(rackmill.RackmillError, match="games of go, and this is for scrabble"):
        rackmill.Analyzer.of_dataset(sample)


def test_version_1_labels_of_a_sim_with_a_net_go_on_with_the_net_that_they_keep(sample):
    labels = shutil.copytree(REPOSITORY / "tests/samples/net-sim-v1", sample / "labels/sim")
    before = rows_of(sample, "labels/sim")
    (labels / "0000000000-0000000002.parquet").unlink()
    assert rackmill.sim(sample, 5, local=True).settings["model_use"] == "judge"
    assert rows_of(sample, "labels/sim")[:3] == before


def test_version_2_thin_labels_go_on_with_the_version_2_net_that_they_keep(sample):
    labels = shutil.copytree(REPOSITORY / "tests/samples/thin-sim-v2", sample / "labels/thin")
    before = rows_of(sample, "labels/thin")
    assert rackmill.verify(sample, local=True).ok
    (labels / "0000000000-0000000011.parquet").unlink()
    assert rackmill.sim(sample, 14, name="thin", local=True).settings["thin"]
    assert rows_of(sample, "labels/thin")[:12] == before


def test_a_version_2_native_run_on_labels_ends_with_its_releases_weights(sample, tmp_path):
    folder = shutil.copytree(REPOSITORY / "tests/samples/native-run-v2", tmp_path / "run")
    labels = REPOSITORY / "tests/samples/thin-sim-v2"
    assert rackmill.train(sample, folder, sims=labels, local=True).steps == 4
    # The last two steps moved each of these by more than 0.01.
    biases = load_checkpoint(folder).net["heads.bias"][:4]
    assert biases == pytest.approx([-0.424603, -0.157971, 0.108694, 0.375421], abs=1e-4)
