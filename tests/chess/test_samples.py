"""Chess data from every release must keep opening, and give what that release gave."""

import hashlib
import shutil

import pyarrow.parquet as pq
import pytest

import rackmill
from schemas.parquet import checksum
from tests.chess.support import club_games, is_held_out
from tests.support.helpers import REPOSITORY, rows_of
from trainer.learner import Learner

MIDDLE_GAME = "r3k2r/pp3ppp/2n1bn2/2bpp1B1/1q2P3/2NP1N2/PPP1QPPP/R3KB1R w KQkq - 4 9"


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(REPOSITORY / "tests/samples/chess-v1", tmp_path / "sample")


def test_a_version_1_dataset_and_grading_open_whole(sample):
    checked = rackmill.verify(sample / "dataset", local=True)
    assert (checked.ok, checked.games) == (True, 40)
    rackmill.grade(
        f"net:{sample}/net.onnx", sample / "dataset", out=sample / "again.parquet", local=True
    )
    then, now = (pq.read_table(sample / f"{name}.parquet") for name in ("grades", "again"))
    assert then.select(["game_id", "ply", "elo", "played"]) == now.select(range(4))


def test_a_version_2_dataset_opens_with_its_titles(tmp_path):
    dataset = REPOSITORY / "tests/samples/chess-dataset-v2"
    assert rackmill.verify(dataset, local=True).ok
    rackmill.export_games(dataset, tmp_path / "games.pgn")
    assert (tmp_path / "games.pgn").read_text().count('[BlackTitle "BOT"]') == 4


def test_a_version_1_match_goes_on_as_it_would_have(sample):
    rackmill.match(out=sample / "match", pairs=6, local=True)
    assert checksum(rows_of(sample / "match", "results"))[:16] == "497f90dd9bfe55ac"


def test_jobs_that_began_with_the_first_starter_go_on_with_it(tmp_path):
    jobs = shutil.copytree(REPOSITORY / "tests/samples/chess-starter-jobs-v1", tmp_path / "jobs")
    rackmill.match(out=jobs / "match", pairs=4, local=True)
    rackmill.generate(jobs / "games", 8, player="net:chess-starter", local=True)
    assert checksum(rows_of(jobs / "match", "results"))[:16] == "035bfe2304666c1d"
    assert checksum(rows_of(jobs / "games"))[:16] == "aed561fad09e53d1"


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


@pytest.fixture
def repeats(tmp_path):
    """An import of 80 games and the first 40 again, with a half-done run of each version."""
    return shutil.copytree(REPOSITORY / "tests/samples/chess-repeats-v1", tmp_path / "repeats")


@pytest.fixture
def trained_on(monkeypatch):
    """Collects the id of each game that a step learns from."""
    ids, step = [], Learner.step

    def recorded(learner, batch, *others):
        ids.extend(batch.game_id[batch.weight > 0].tolist())
        return step(learner, batch, *others)

    monkeypatch.setattr(Learner, "step", recorded)
    return ids


def test_a_version_1_run_on_an_import_goes_on_with_its_releases_rows(repeats, trained_on):
    rackmill.train(repeats / "dataset", repeats / "run-v1", local=True)
    assert hashlib.sha256(str(trained_on).encode()).hexdigest()[:16] == "874beb196e4e847e"


def test_a_version_2_run_on_an_older_import_holds_out_by_content(repeats, trained_on):
    result = rackmill.train(repeats / "dataset", repeats / "run-v2", local=True)
    games = rows_of(repeats / "dataset").to_pylist()
    training = {game["game_id"] for game in games if not is_held_out(game)}
    assert set(trained_on) == training != {game["game_id"] for game in games}
    assert result.uses[0].games == len(training)
    assert hashlib.sha256(str(trained_on).encode()).hexdigest()[:16] == "0ee14cd904660491"


def test_a_version_2_grading_is_repeated(repeats):
    rackmill.grade("random", repeats / "dataset", out=repeats / "again.parquet", local=True)
    assert pq.read_table(repeats / "again.parquet") == pq.read_table(repeats / "grades-v2.parquet")


def test_no_heir_of_an_older_net_is_graded_on_what_that_learned(repeats, trained_on):
    dataset, net = repeats / "dataset", repeats / "heir.pt2"
    rackmill.train(dataset, repeats / "run-v1", local=True)
    rackmill.train(dataset, repeats / "heir", init=repeats / "run-v1", passes=1, local=True)
    rackmill.export(repeats / "heir", net)
    rackmill.grade(f"net:{net}", dataset, out=repeats / "rows.parquet", local=True)
    moves = {game["game_id"]: tuple(game["moves"]) for game in rows_of(dataset).to_pylist()}
    graded = set(map(moves.get, pq.read_table(repeats / "rows.parquet")["game_id"].to_pylist()))
    assert graded == set(moves.values()) - set(map(moves.get, trained_on)) != set()

    (repeats / "games.pgn").write_text(club_games(80) + club_games(40))
    rackmill.import_games(repeats / "games.pgn", repeats / "again", local=True)
    with pytest.raises(rackmill.RackmillError, match=r"was trained on games\.pgn"):
        rackmill.grade(f"net:{net}", repeats / "again", local=True)
    with pytest.warns(UserWarning, match="trained on another dataset"):
        rackmill.grade(f"net:{net}", REPOSITORY / "tests/samples/chess-v1/dataset", local=True)
