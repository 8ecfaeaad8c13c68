"""Every reader works while a job is writing to the same folder.

Each job is copied when it is half done, and again at its end. A reader then starts on the first
copy, which turns into the second after one of the reader's listings, for each listing in turn.
"""

from contextlib import contextmanager
from functools import cache
from itertools import count

import pytest
from click.testing import CliRunner

import rackmill
from labelers.scrabble import sims
from rackmill.cli import datasets, positions
from schemas.stores.folder_store import FolderStore
from tests.support.helpers import snapshot
from tests.support.toy_nets import sensible_net

LOCAL = {"workers": 1, "local": True}
SIM = {"plies": 1, "candidates": 2, "iterations": 2, "seed": 1, **LOCAL}
TRAIN = {"preset": "tiny", "layers": 1, "batch_size": 4, "seed": 1, "local": True}


def write_sim(folder, pause):
    rackmill.generate(folder, 20, seed=1, **LOCAL)
    rackmill.sim(folder, 8, **SIM)
    with pause(after=4, suffix=".part"):
        rackmill.sim(folder, 16, **SIM)
    rackmill.sim(folder, 24, **SIM)


def write_games(folder, pause):
    """No seed gives a transformer's games again, so a repair that took one would lose it."""
    player = f"net:{sensible_net(folder.parent / 'net.onnx')},top=2"
    with pause(after=1, suffix=".parquet"):
        rackmill.generate(folder, 4, player=player, shard_games=2, seed=1, **LOCAL)
    rackmill.generate(folder, 6, player=player, **LOCAL)
    rackmill.label(folder, **LOCAL)


def write_labels(folder, pause):
    rackmill.generate(folder, 4, shard_games=2, seed=1, **LOCAL)
    with pause(after=1, suffix=".parquet"):
        rackmill.label(folder, **LOCAL)


def write_match(folder, pause):
    with pause(after=1, suffix=".parquet"):
        rackmill.match("hasty", "softmax", 2, out=folder, seed=1, **LOCAL)
    rackmill.match(pairs=4, out=folder, **LOCAL)


def write_run(folder, pause):
    games = rackmill.generate(folder.parent / "games", 20, seed=1, **LOCAL).path
    with pause(after=1, suffix=".safetensors"):
        rackmill.train(games, folder, steps=4, checkpoint_seconds=0, **TRAIN)


def grade(folder, _):
    assert rackmill.grade("hasty", folder, **LOCAL)["all"].positions >= 12


def export_sims(folder, out):
    assert rackmill.export_sims(folder, out / "labels.jsonl") >= 12


def export_games(folder, out):
    games = rackmill.export_games(folder, out / "gcg", gcg=True)
    assert games == len(list(out.glob("gcg/*"))) >= 2


def count_sims(folder, _):
    assert rackmill.info(folder).labels["sim"] >= 12


def distil(folder, out):
    assert rackmill.train(folder, out / "run", sims=folder, steps=1, **TRAIN).steps == 1


def info(folder, _):
    found = rackmill.info(folder)
    assert 2 <= found.games <= found.games_requested


def progress(folder, _):
    assert CliRunner().invoke(datasets.info, [str(folder)], catch_exceptions=False).exit_code == 0


def report(folder, out):
    assert rackmill.report(folder, out / "report.html")


def show_game(folder, _):
    assert (
        CliRunner().invoke(positions.show, [str(folder), "1"], catch_exceptions=False).exit_code
        == 0
    )


def verify(folder, _):
    problems = rackmill.verify(folder, **LOCAL).problems
    assert all(fault.endswith(("will make it", "will play it")) for fault in problems.values())


def repair(folder, _):
    assert rackmill.verify(folder, repair=True, **LOCAL).repairs == {}


def load_net(folder, _):
    assert not rackmill.load_net(folder).training


READERS = {
    write_sim: [grade, export_sims, count_sims, report, verify, repair, distil],
    write_games: [info, export_games, report, show_game, verify, repair],
    write_labels: [info, report, verify, repair],
    write_match: [progress, report, verify],
    write_run: [progress, report, load_net],
}
SLOW = {(write_sim, distil), (write_sim, repair), (write_labels, repair)}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Gives a writer's folder, and its files when it was half done and at the end."""

    @cache
    def write(writer):
        folder, halfway = tmp_path_factory.mktemp("job") / "folder", {}

        @contextmanager
        def pause(after, suffix):
            publish, published = FolderStore.publish, count(1)

            def publish_and_copy(store, name, data):
                is_new = publish(store, name, data)
                if name.endswith(suffix) and next(published) == after:
                    halfway.update(snapshot(folder))
                return is_new

            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(FolderStore, "publish", publish_and_copy)
                patch.setattr(sims, "SAVE_SECONDS", 0)
                yield

        writer(folder, pause)
        return folder, halfway, snapshot(folder)

    return write


def lay_out(folder, files):
    for path in snapshot(folder).keys() - files.keys():
        path.unlink()
    for path, data in files.items():
        path.write_bytes(data)


@pytest.mark.parametrize(
    ("writer", "reader"),
    [
        pytest.param(writer, each, marks=[pytest.mark.slow] if (writer, each) in SLOW else [])
        for writer in READERS
        for each in READERS[writer]
    ],
)
def test_a_writer_may_finish_at_any_point_of_a_reading(
    written, writer, reader, tmp_path_factory, monkeypatch
):
    folder, halfway, finished = written(writer)
    entries, listings_left = FolderStore.entries, 0

    def list_and_move_on(store, name=""):
        nonlocal listings_left
        found = entries(store, name)
        listings_left -= store.location.startswith(str(folder))
        if listings_left == 0:
            lay_out(folder, finished)
        return found

    monkeypatch.setattr(FolderStore, "entries", list_and_move_on)
    for listings in count(1):
        lay_out(folder, halfway)
        listings_left = listings
        reader(folder, tmp_path_factory.mktemp("out"))
        if listings_left > 0:
            break
    assert listings > 1
