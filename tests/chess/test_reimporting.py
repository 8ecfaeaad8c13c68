"""An import is known by its files' whole content, and is never mixed from two of them."""

import shutil

import pyarrow as pa
import pytest

import rackmill
from engine.chess.pgn import read_pgn
from rackmill.api import import_sources
from schemas.chess.games import GAMES
from schemas.dataset import Dataset
from tests.chess.support import club_games
from tests.support.helpers import REPOSITORY, rows_of, snapshot


def bring(file, out):
    return rackmill.import_games(file, out, shard_games=50, local=True)


@pytest.fixture(scope="module")
def text():
    return club_games(80) + club_games(40)


@pytest.fixture
def large(text, tmp_path):
    """Its games lie over a megabyte from either end."""
    padding = ("%" + "x" * 98 + "\n") * 11_000
    (file := tmp_path / "large.pgn").write_text(padding + text + padding)
    return file


def edit(file):
    file.write_text(file.read_text().replace('[Round "60"]', '[Round "06"]'))


@pytest.fixture
def older(large, tmp_path, monkeypatch):
    """An import of `large`, under the settings that earlier releases stored."""
    with monkeypatch.context() as patch:
        patch.setattr(
            "rackmill.api.importing.import_settings",
            lambda sources: import_sources._naming(each.ends_hash for each in sources),
        )
        bring(large, tmp_path / "older")
    return tmp_path / "older"


def test_a_file_that_was_edited_in_the_middle_is_another(large, tmp_path):
    bring(large, tmp_path / "d")
    before = shutil.copy(large, tmp_path / "before.pgn")
    edit(large)
    with pytest.raises(rackmill.RackmillError, match="other sources; choose another --out"):
        bring(large, tmp_path / "d")
    assert bring([before, large], tmp_path / "both").games == 240


def test_a_download_with_a_hole_is_not_taken_for_the_whole(text, tmp_path, monkeypatch):
    monkeypatch.setattr(import_sources, "_END_BYTES", 100)
    frame = pa.compress(text.encode(), "zstd", asbytes=True)
    (file := tmp_path / "a.pgn.zst").write_bytes(frame + bytes(200) + frame[200:])
    assert bring(file, tmp_path / "d").games < 240
    file.write_bytes(2 * frame)
    with pytest.raises(rackmill.RackmillError, match="other sources; choose another --out"):
        bring(file, tmp_path / "d")


@pytest.mark.parametrize("lost", [[], ["games/*50-*"], ["requests/*", "games/*100-*"]])
def test_an_older_import_resumes_with_the_same_file(text, tmp_path, lost):
    sample = REPOSITORY / "tests/samples/chess-repeats-v1/dataset"
    dataset = shutil.copytree(sample, tmp_path / "d")
    for pattern in lost:
        next(dataset.glob(pattern)).unlink()
    (tmp_path / "games.pgn").write_text(text)
    assert bring(tmp_path / "games.pgn", dataset).games == 120
    assert rows_of(dataset).select(rows_of(sample).column_names) == rows_of(sample)
    assert rackmill.verify(dataset, local=True).ok


def test_an_import_that_lost_its_titles_is_not_taken_for_one_that_has_them(text):
    sample = Dataset(REPOSITORY / "tests/samples/chess-repeats-v1/dataset")
    shard = next(iter(sample.shards()))
    for title, is_same in (("-", True), ("BOT", False)):
        titled = text.replace("[Round", f'[WhiteTitle "{title}"]\n[Round')
        games = read_pgn(titled.encode()).games[: shard.games]
        assert sample.holds(GAMES, shard, games) == is_same


def test_an_older_import_goes_on_with_the_games_that_its_rules_left_out(
    text, tmp_path, monkeypatch
):
    (file := tmp_path / "games.pgn").write_text(text)
    with monkeypatch.context() as patch:
        patch.setattr(import_sources, "READING_RULES", 1)
        patch.setattr("workers.chess.importing._filtered", lambda games, _: games[:110])
        bring(file, dataset := tmp_path / "d")
    shutil.rmtree(dataset / "requests")
    max(dataset.glob("games/*")).unlink()
    bring(file, dataset)
    assert rows_of(dataset)["round"].to_pylist() == [str(n % 80) for n in range(120)]


def test_a_finished_older_import_of_an_edited_file_is_not_touched(large, older):
    edit(large)
    with pytest.raises(rackmill.RackmillError, match="other games than its files now give"):
        bring(large, older)
    min(older.glob("games/*")).unlink()
    before = snapshot(older)
    with pytest.raises(rackmill.RackmillError, match="choose another --out"):
        bring(large, older)
    assert snapshot(older) == before


def test_a_half_done_older_import_of_an_edited_file_starts_again(large, older, tmp_path):
    shutil.rmtree(older / "requests")
    max(older.glob("games/*")).unlink()
    before = sorted(snapshot(older).values())
    edit(large)
    with pytest.warns(UserWarning, match="starts again"):
        bring(large, older)
    assert rows_of(older) == rows_of(bring(large, tmp_path / "fresh").path)
    assert sorted(snapshot(older / "set-aside").values()) == before
