"""Jobs that were stored with version 1 of the searches keep it, and new ones get the latest."""

import shutil

import pytest

import rackmill
from tests.support.helpers import REPOSITORY, rows_of

SAMPLE = REPOSITORY / "tests/samples/best-dataset-v1"
(NET,) = SAMPLE.glob("assets/nets/*.rmnet")
PLAYERS = {"player": f"best:{NET},nodes=2000", "opponent": "sim:plies=2,candidates=4,iterations=30"}


def moves_in(folder):
    return rows_of(folder).select(["place", "tiles"]).to_pylist()


@pytest.mark.parametrize(
    "players",
    [{}, PLAYERS, {role: f"{spec},version=1" for role, spec in PLAYERS.items()}],
    ids=["stored", "named again", "with the version"],
)
def test_a_half_done_job_resumes_and_verifies(players, tmp_path):
    copy = shutil.copytree(SAMPLE, tmp_path / "copy")
    max(copy.glob("games/*.parquet")).unlink()
    rackmill.generate(copy, 4, local=True, **players)
    assert rows_of(copy) == rows_of(SAMPLE)
    verified = rackmill.verify(copy, sample=1, local=True)
    assert (verified.ok, verified.regenerated) == (True, 4)


@pytest.mark.parametrize("old", [(), ("player",), ("opponent",), ("player", "opponent")])
def test_a_new_job_has_version_2_unless_it_asks_for_1(old, tmp_path):
    players = {role: spec + (",version=1" if role in old else "") for role, spec in PLAYERS.items()}
    for games in (1, 2):
        made = rackmill.generate(tmp_path, games, lexicon=SAMPLE, seed=1, local=True, **players)
    for role in PLAYERS:
        assert f"version={1 if role in old else 2}" in made.recipe[role]
    assert (moves_in(tmp_path) == moves_in(SAMPLE)[:2]) == (len(old) == 2)
