"""Importing, and what the commands for every dataset do with chess."""

import json
import shutil

import boto3
import chess
import duckdb
import pytest

import rackmill
from engine.chess import pgn_blocks
from tests.chess.support import oracle_games, pgn, uci_moves
from tests.support import s3_server
from tests.support.helpers import refusal, rows_of, run


def test_duckdb_reads_the_games(club, club_pgn):
    rows = duckdb.sql(
        f"SELECT white_elo, result, moves, clocks[3] FROM '{club}/games/*.parquet' "
        "ORDER BY game_number"
    )
    assert rows.fetchall() == [
        (
            int(g.headers["WhiteElo"]),
            g.headers["Result"],
            uci_moves(g),
            list(g.mainline())[2].clock(),
        )
        for g in oracle_games(club_pgn.read_text())
    ]


@pytest.mark.parametrize(
    ("flags", "condition"),
    [
        ("--min-elo 2000", "least(white_elo, black_elo) >= 2000"),
        ("--max-elo 1100", "greatest(white_elo, black_elo) <= 1100"),
        ("--speeds Bullet,rapid", "time_control != '300+0'"),
        ("--min-plies 24 --max-plies 24", "len(moves) = 24"),
    ],
)
def test_filters(club, club_pgn, tmp_path, flags, condition):
    result = json.loads(
        run("import", club_pgn, "--out", tmp_path, "--local", "--json", *flags.split()).stdout
    )
    kept = duckdb.sql(f"SELECT round FROM '{club}/games/*.parquet' WHERE {condition}").fetchall()
    assert rows_of(tmp_path)["round"].to_pylist() == [row[0] for row in kept]
    assert sum(each["games"] for each in result["skipped"].values()) == 600 - len(kept)


def test_an_event_is_matched_by_its_start_in_any_case(tmp_path):
    events = ["Rated Blitz game", "Casual Blitz game", "rated bullet game", "Unrated game", "?"]
    (tmp_path / "a.pgn").write_text("".join(pgn(Event=event) for event in events))
    run("import", tmp_path / "a.pgn", "--event", "Rated", "--out", tmp_path / "d", "--local")
    assert rows_of(tmp_path / "d")["event"].to_pylist() == [events[0], events[2]]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--speeds fast", "among ultrabullet"),
        ("--min-elo 2000 --max-elo 1000", "no game would pass"),
        ("--min-elo 3000", "the filters"),
        ("--lexicon NWL23", "is for Scrabble"),
    ],
)
def test_an_import_that_cannot_work_writes_nothing(club_pgn, tmp_path, flags, cause):
    assert cause in refusal("import", club_pgn, "--out", tmp_path / "d", "--local", *flags.split())
    assert not (tmp_path / "d").exists()


@pytest.mark.parametrize("lost", [[0], [2, 3, 4, 5, 6], [6]])
def test_an_import_resumes_to_the_same_rows_and_counts(club_pgn, tmp_path, monkeypatch, lost):
    monkeypatch.setattr(pgn_blocks, "BLOCK_BYTES", 1)
    bad = pgn("1. e5 * {" + "padding " * 100_000 + "}")
    (file := tmp_path / "games.pgn").write_text(bad.join([club_pgn.read_text()] * 4))
    whole = rackmill.import_games(file, tmp_path / "d", shard_games=350, local=True)
    rows, shards = rows_of(tmp_path / "d"), sorted(tmp_path.glob("d/games/*.parquet"))
    for number in lost:
        shards[number].unlink()
    again = rackmill.import_games(file, tmp_path / "d", shard_games=350, local=True)
    assert rows_of(tmp_path / "d") == rows
    for result in (whole, again):
        assert (result.games, [each.games for each in result.skipped.values()]) == (2400, [3])


def test_ray_imports_the_same_rows_into_s3(club, club_pgn, monkeypatch):
    with s3_server.s3_server() as endpoint:
        for name, value in s3_server.settings(endpoint).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
        run("import", club_pgn, "--out", "s3://bucket/club", "--shard-games", 200, "--workers", 2)
        assert rows_of("s3://bucket/club") == rows_of(club)


def test_info_show_and_report(club, club_pgn, tmp_path):
    assert rackmill.info(club).games == 600
    game = oracle_games(club_pgn.read_text())[250]
    (shown,) = oracle_games(run("show", club, 250, "--pgn").stdout)
    assert [(n.move, n.clock()) for n in shown.mainline()] == [
        (n.move, n.clock()) for n in game.mainline()
    ]
    assert game.end().board().fen() in run("show", club, 250).stdout
    assert run("show", club, 250, "--fen", "--turn", 0).stdout.strip() == chess.STARTING_FEN
    assert "--gcg is for Scrabble, and this is chess" in refusal("show", club, 250, "--gcg")
    rackmill.report(club, out=tmp_path / "report.html")
    assert "Ratings" in (tmp_path / "report.html").read_text()


def test_the_cure_for_a_damaged_shard_works(club, club_pgn, tmp_path):
    copy = shutil.copytree(club, tmp_path / "d")
    assert rackmill.verify(copy, local=True).ok
    sorted(copy.glob("games/*.parquet"))[1].write_bytes(b"damaged")
    assert not rackmill.verify(copy, local=True).ok
    rackmill.verify(copy, repair=True, local=True)
    rackmill.import_games(club_pgn, copy, shard_games=200, local=True)
    assert rows_of(copy) == rows_of(club)


@pytest.mark.parametrize("command", ["label --local", "sim --positions 1 --local"])
def test_scrabbles_jobs_refuse_chess(club, command):
    assert "chess" in refusal(*command.split(), club)


def test_awkward_names_come_back_from_pgn(tmp_path):
    (tmp_path / "a.pgn").write_text(pgn(White='O\\"Kelly \\\\ <b>]', Black="=1+1 {é}"))
    for source, name in (("a.pgn", "a"), ("b.pgn", "b")):
        rackmill.import_games(tmp_path / source, tmp_path / name, local=True)
        (game,) = rows_of(tmp_path / name).to_pylist()
        assert (game["white"], game["black"]) == ('O"Kelly \\ <b>]', "=1+1 {é}")
        rackmill.export_games(tmp_path / name, tmp_path / f"{chr(ord(name) + 1)}.pgn")
