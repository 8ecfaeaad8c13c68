"""Data from every release must keep opening. `samples/` is added to, never regenerated."""

import json
import shutil

import pytest
from support import REPOSITORY, rows_of

import rackmill
from schemas.dataset import Dataset
from schemas.errors import StorageError
from schemas.games import GAMES
from schemas.layout import Shard
from schemas.parquet import TableFormat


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
    rows = Dataset(sample).read_games(Shard(0, 7)).rows
    with pytest.raises(StorageError, match="upgrade Rackmill"):
        GAMES.decode(TableFormat(99, GAMES.columns).encode(rows, {}), "shard")
