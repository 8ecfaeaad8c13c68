"""Players titled BOT: their games are kept, but their moves are not taken for people's."""

import pyarrow.parquet as pq
import pytest

import rackmill
from engine.chess.features import GAME_FEATURES, Conditions
from tests.chess.support import club_games, oracle_games, pgn
from tests.support.helpers import refusal, rows_of
from trainer.learner import Learner

OWN_RATING = len(GAME_FEATURES) + len(Conditions._fields)  # its place in the context
SMALL = {"layers": 1, "width": 32, "batch_size": 64, "steps": 6, "seed": 1, "local": True}


def imported(folder, text):
    (folder / "games.pgn").write_text(text)
    return rackmill.import_games(folder / "games.pgn", folder / "games", local=True).path


def titled(games, **titles):
    tags = "".join(f'[{name} "{title}"]\n' for name, title in titles.items())
    return club_games(games).replace("[Round", f"{tags}[Round")


def test_titles_are_kept_and_exported(tmp_path):
    text = pgn(WhiteTitle="GM", BlackTitle="bot") + pgn(WhiteTitle="-", BlackTitle="")
    dataset = imported(tmp_path, text)
    assert rows_of(dataset).select(["white_title", "black_title"]).to_pydict() == {
        "white_title": ["GM", None],
        "black_title": ["BOT", None],
    }
    rackmill.export_games(dataset, tmp_path / "again.pgn")
    first, second = oracle_games((tmp_path / "again.pgn").read_text())
    assert (first.headers["WhiteTitle"], first.headers["BlackTitle"]) == ("GM", "BOT")
    assert "WhiteTitle" not in second.headers


@pytest.mark.parametrize(("bots", "ratings"), [(None, {1900}), (True, {1900, 2700})])
def test_a_bots_moves_are_learned_only_if_asked_for(tmp_path, monkeypatch, bots, ratings):
    text = titled(100, BlackTitle="BOT").replace("Elo", "OldElo")
    text = text.replace("[Round", '[WhiteElo "1900"]\n[BlackElo "2700"]\n[Round')
    learned, step = set(), Learner.step

    def recorded(learner, batch, *others):
        told = batch.context[batch.weight > 0, OWN_RATING]
        learned.update((1500 + 400 * told[told != 0]).tolist())
        return step(learner, batch, *others)

    monkeypatch.setattr(Learner, "step", recorded)
    rackmill.train(imported(tmp_path, text), tmp_path / "run", bots=bots, **SMALL)
    assert learned == ratings


def test_only_peoples_moves_are_graded(tmp_path):
    dataset = imported(tmp_path, titled(100, WhiteTitle="BOT"))
    rackmill.grade("random", dataset, out=tmp_path / "rows.parquet", local=True)
    assert set(pq.read_table(tmp_path / "rows.parquet")["ply"].to_numpy() % 2) == {1}


def test_games_between_bots_need_the_option(tmp_path):
    dataset = imported(tmp_path, titled(40, WhiteTitle="BOT", BlackTitle="BOT"))
    assert "add --bots" in refusal("train", dataset, "--out", tmp_path / "run", "--local")
    rackmill.train(dataset, tmp_path / "run", bots=True, **SMALL)
    assert "a person's move" in refusal("grade", "random", dataset, "--local")


def test_scrabble_has_no_bots_to_leave_out(dataset, tmp_path):
    assert "drop --bots" in refusal("train", dataset, "--bots", "--out", tmp_path / "r", "--local")
