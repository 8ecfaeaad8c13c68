"""Chess data from every release must keep opening, and give what that release gave."""

import shutil

import pyarrow.parquet as pq
import pytest

import rackmill
from schemas.parquet import checksum
from tests.support.helpers import REPOSITORY, rows_of

MIDDLE_GAME = "r3k2r/pp3ppp/2n1bn2/2bpp1B1/1q2P3/2NP1N2/PPP1QPPP/R3KB1R w KQkq - 4 9"


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(REPOSITORY / "tests/samples/chess-v1", tmp_path / "sample")


def test_a_version_1_dataset_and_grading_open_whole(sample):
    checked = rackmill.verify(sample / "dataset", local=True)
    assert (checked.ok, checked.games) == (True, 40)
    rackmill.grade("random", sample / "dataset", out=sample / "again.parquet", local=True)
    then, now = (pq.read_table(sample / f"{name}.parquet") for name in ("grades", "again"))
    assert then.select(["game_id", "ply", "elo", "played"]) == now.select(range(4))


def test_a_version_1_match_goes_on_as_it_would_have(sample):
    rackmill.match(out=sample / "match", pairs=6, local=True)
    assert checksum(rows_of(sample / "match", "results"))[:16] == "497f90dd9bfe55ac"


def test_a_version_1_net_and_its_run_give_the_same_answers(sample):
    rackmill.export(sample / "run", sample / "again.pt2")
    for name in ("net.onnx", "again.pt2"):
        found = rackmill.ChessAnalyzer(sample / name).analyze(
            MIDDLE_GAME, moves=["a3", "Qxb2"], elo=1800
        )
        chances = {move.move: move.probability for move in found.moves[:3]}
        assert chances == pytest.approx(
            {"c3d5": 0.04447, "c3b5": 0.04332, "c3b1": 0.04154}, abs=1e-5
        )
        assert found.win == pytest.approx(0.36969, abs=1e-5)
