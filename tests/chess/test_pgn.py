"""PGN as it is really written, against python-chess where that reads it well."""

import bz2
import gzip
import io
import logging
import random
import re
from collections import Counter

import chess.pgn
import numpy as np
import pyarrow as pa
import pytest

import rackmill
from engine.chess.pgn import read_pgn
from engine.chess.stored_games import StoredGames
from tests.chess.support import FOOLS_MATE, oracle_games, pgn, uci_moves
from tests.support.helpers import rows_of

MATE = ["f2f3", "e7e5", "g2g4", "d8h4"]
ILLEGAL, VARIANT, LIMIT = (
    "a move that is not legal",
    "another variant",
    "a game that is past a limit",
)


def imported(tmp_path, data, name="games.pgn"):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    result = rackmill.import_games(tmp_path / name, tmp_path / f"{name}.out", local=True)
    causes = {cause: each.games for cause, each in result.skipped.items()}
    return rows_of(result.path).to_pylist(), causes


def without_ids(dataset):
    return rows_of(dataset).drop_columns("game_id")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (pgn("1. e4 e5 2. O-O Nf6 1-0"), ILLEGAL),
        (pgn("1. e4 -- 2. d4 1-0"), "a null move"),
        (pgn("1. e4 e5 1-0", Result="0-1"), "two results"),
        (pgn(Variant="Atomic"), VARIANT),
        (pgn(FEN="8/8/8/8/8/8/8/8 w - - 0 1"), "a position that cannot be played"),
        (pgn("1. e4 ( 1. d4"), "text that cannot be read"),
        (pgn("1. e4 { never closed"), LIMIT),
        (pgn("1. e4 {" + "x" * 9_000_000 + "} e5 *"), LIMIT),
        (pgn("1. e4 " + "(" * 100_000 + ")" * 100_000 + " *"), LIMIT),
        (pgn("Nf3 Nf6 Ng1 Ng8 " * 3000 + "*"), LIMIT),
    ],
    ids=range(10),
)
def test_a_bad_game_is_counted_and_costs_no_neighbour(tmp_path, bad, cause):
    games, causes = imported(tmp_path, pgn(White="A") + bad + pgn(White="B"))
    assert [(game["white"], game["moves"]) for game in games] == [("A", MATE), ("B", MATE)]
    assert causes == {cause: 1}


TWO = pgn(White="Réti", Black="B") + pgn(White="C", Black="D")
SAVED = {
    "a blank line between tags": TWO.replace("\n[Black", "\n\n[Black").encode(),
    "no blank line before a tag": TWO.replace("0-1\n\n", "0-1\n").encode(),
    "no line's end before a tag": TWO.replace("0-1\n\n", "0-1").encode(),
    "a comment in Latin-1": TWO.encode().replace(b"2. g4", b"{\xfcbersehen} 2. g4"),
    "UTF-16": TWO.encode("utf-16"),
    "joined files with marks": "".join(
        f"\ufeff[Event{x}" for x in TWO.split("[Event")[1:]
    ).encode(),
    "CRLF": TWO.replace("\n", "\r\n").encode(),
    "CR": TWO.replace("\n", "\r").encode(),
    "a title": f"My best games\n\n{TWO}".encode(),
    "small letters in tags": TWO.replace("[White", "[white").encode(),
    "comments": TWO.replace("2. g4", "; so\n2.g4?? $4 {[%eval #-1]} (2. e4 {)} (2. d4))").encode(),
    "long notation": TWO.replace(FOOLS_MATE, "1. f2-f3 e7e5 2. g2-g4 Qd8-h4# 0-1").encode(),
    "hard spaces": TWO.replace(". ", ".\xa0").replace(" e5", "\xa0e5").encode(),
    "gzip": gzip.compress(TWO.encode()),
    "joined zstd": b"".join(pa.compress(x.encode(), "zstd", True) for x in (TWO[:70], TWO[70:])),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_files_games(tmp_path, way):
    games, _ = imported(tmp_path, SAVED[way])
    found = [(game["event"], game["white"], game["black"], game["moves"]) for game in games]
    assert found == [("Test", "Réti", "B", MATE), ("Test", "C", "D", MATE)]


def test_bytes_that_are_not_utf_8_are_named_and_cost_only_their_own_game(tmp_path):
    text = pgn(White="Réti") + pgn("1. ¤f3 *") + pgn(White="C")
    (tmp_path / "old.pgn").write_bytes(text.encode("latin-1"))
    result = rackmill.import_games(tmp_path / "old.pgn", tmp_path / "games", local=True)
    assert rows_of(result.path)["white"].to_pylist() == ["R\ufffdti", "C"]
    for causes in (result.mended, result.skipped):
        ((example,),) = (each.examples for each in causes.values())
        assert re.search(r"old.pgn, line \d+: .* not UTF-8; save", example)
    with pytest.raises(rackmill.RackmillError, match="save it as UTF-8"):
        imported(tmp_path, text.encode("utf-16-le"))


@pytest.mark.parametrize("moves", ["20.0-0 20...0-0-0 *", "20. 0\u20130 O\u2013O\u2013O *"])
def test_castling_as_it_is_printed(moves):
    text = pgn(moves, FEN="r3k3/8/8/8/8/8/8/4K2R w Kq - 0 20")
    assert read_pgn(text.encode()).games["moves"].to_pylist() == [["e1g1", "e8c8"]]


@pytest.mark.parametrize(
    "bad", ["1. e4 e4 0-1\n\n", "A title\n", '[White "a"]\n\n1. e4 {oops e5 1-0\n\n[White "b"]\n']
)
def test_a_bad_game_costs_no_neighbour_without_the_usual_tags(bad):
    games, skipped, _ = read_pgn(f"1. e4 1-0\n\n{bad}1. d4 {{c}} 1-0\n1. c4 1-0".encode())
    assert (games["moves"].to_pylist(), len(skipped)) == ([["e2e4"], ["d2d4"], ["c2c4"]], 1)


ITALIAN = "1. e4 e5 2. Nf3 Nf6 3. Bc4 Bc5 "


@pytest.mark.parametrize(
    ("ending", "tag", "plies", "result"),
    [
        ("0-0", "0-0", 6, "*"),
        ("0 - 0 {neither came}", "0 - 0", 6, "*"),
        ("4. 0-0 0-0 0-0", "0-0", 8, "*"),
        ("4. 0-0", "0-0", 7, "*"),
        ("4. 0-0 0-0", "*", 8, "*"),
        ("4. Ke2 Ke7 0-0", "?", 8, "*"),
        ("4. 00 00 1/2-0", "?", 8, "*"),
        ("4. d31-0", "?", 7, "1-0"),
        ("4. Rf10-1", "?", 7, "0-1"),
        ("4. Bxf7+1/2-1/2", "?", 7, "1/2-1/2"),
        ("4. O-O½-½", "?", 7, "1/2-1/2"),
        ("4. 0-01-0", "?", 7, "1-0"),
        ("4. d3 d65.c3 1 - 0", "?", 9, "1-0"),
        ("1-0 ff", "1-0 ff", 6, "1-0"),
        ("0-1 (White lost on time)", "?", 6, "0-1"),
        ("1/2 - 1/2", "1/2 - 1/2", 6, "1/2-1/2"),
        ("0.5:0.5", "?", 6, "1/2-1/2"),
    ],
)
def test_results_as_people_write_them(ending, tag, plies, result):
    games, skipped, _ = read_pgn((2 * pgn(ITALIAN + ending, Result=tag)).encode())
    found = [(len(game["moves"]), game["result"]) for game in games.to_pylist()]
    assert (found, skipped) == (2 * [(plies, result)], [])


SPELLINGS = {
    "e5d6": ["exd6ep", "exd6 ep", "exd6e.p.+", "exd6+ e.p.", "e5:d6", "e5\xd7d6", "ed6"],
    "g1f3": ["g1-f3", "g1\u2013f3", "Ng1-f3", "Nf3±", "Nf3+-", "Nf3=", "Nf3+/=", "Nf3!N", "♘f3,"],
    "b7b8n": ["b8N", "b8=N∞", "b8/N", "b8=♘", "b7-b8n", "b7b8N"],
    "e1c1": ["O-O-O±", "0-0-0+-", "e1-c1", "0\u20140\u20140"],
    None: ["N f3", "Nf3Q", "Sf3", "\ufffdf3", "b8", "b8=K", "g1-g3", "e6Kf7", "0 - 0 Kf7"],
}


@pytest.mark.parametrize(
    ("written", "move"), [(each, move) for move, ways in SPELLINGS.items() for each in ways]
)
def test_a_move_is_read_as_people_spell_it_or_its_game_is_counted(written, move):
    text = pgn(f"9. {written} *", FEN="4k3/1P6/8/3pP3/8/8/5P2/R3K1N1 w Q d6 0 9")
    games, skipped, _ = read_pgn(text.encode())
    assert (games["moves"].to_pylist(), len(skipped)) == (([[move]], 0) if move else ([], 1))


@pytest.mark.parametrize("tag", ['[White "A"\n', '[White "A" \r\n', '[White "A]\n', '[White "A" '])
def test_a_tag_that_is_not_closed_costs_nothing(tag):
    games, skipped, _ = read_pgn(f'{tag}[Black "B"]\n\n{FOOLS_MATE}'.encode())
    found = [(game["white"], game["black"], game["moves"]) for game in games.to_pylist()]
    assert (found, skipped) == ([("A", "B", MATE)], [])


@pytest.mark.parametrize(
    ("pieces", "tags", "causes"),
    [
        ("bbqnnrkr", {}, [VARIANT]),
        ("rbnqknbr", {}, [VARIANT]),
        ("rbnqknbr", {"Variant": "From Position"}, []),
        ("rnbqkbnr", {}, []),
        ("rnb1kbnr", {}, []),
    ],
)
def test_a_shuffled_start_is_another_variant(pieces, tags, causes):
    fen = f"{pieces}/pppppppp/8/8/8/8/PPPPPPPP/{pieces.upper()} w KQkq - 0 1"
    games, skipped, _ = read_pgn(pgn("1. e4 *", FEN=fen, **tags).encode())
    assert (len(games), [note.cause for note in skipped]) == (1 - len(causes), causes)


def timed(control, *clocks):
    moves = zip(["e4", "e5", "Nf3", "Nc6"], clocks, strict=False)
    text = " ".join(f"{move} {{[%clk {clock}]}}" for move, clock in moves)
    return read_pgn(pgn(f"{text} *", TimeControl=control).encode()).games


def told(games):
    """The opponent's clock, the base time and the increment before the second ply, or -1."""
    return np.nan_to_num(StoredGames(games).conditions(np.array([0]), np.array([1]))[0, 3:], nan=-1)


@pytest.mark.parametrize(
    ("control", "clock", "speed", "times"),
    [
        ("90+30", "1:30:52", "classical", [5452, 5400, 30]),
        ("90+30", "0:01:30", "rapid", [90, 90, 30]),
        ("3+2", "0:03:01", "blitz", [181, 180, 2]),
        ("0+1", "0:00:03", "bullet", [3, 0, 1]),
        ("15 min + 10 sec", "0:15:00", "rapid", [900, 900, 10]),
        ("300+0.5", "4:58", "blitz", [298, 300, 0.5]),
        ("40/7200:3600", "1:59:00", "classical", [7140, 7200, 0]),
        ("5400+30", "1:30", "classical", [-1, 5400, 30]),
        ("?", "1:30", None, [-1, -1, -1]),
        ("90/40", "1:30:00", None, [5400, -1, -1]),
        ("1/86400", "1:02:07.5", "correspondence", [-1, 86400, 0]),
        ("-", "", "correspondence", [-1, -1, -1]),
    ],
)
def test_a_control_and_its_clocks_show_each_others_units(control, clock, speed, times):
    games = timed(control, clock, clock)
    (game,) = games.to_pylist()
    assert (game["time_control"] or "?", game["speed"]) == (control, speed)
    assert (told(games).tolist(), bool(game["clocks"])) == (times, times[0] > 0)


@pytest.mark.parametrize("control", ["5400+30", "1/86400"])
def test_stored_clocks_that_are_not_the_seconds_left_are_not_trained_on(control):
    games = timed("90+0", "1:30", "1:30").drop_columns("time_control")
    assert told(games.append_column("time_control", pa.array([control])))[0] == -1


def test_a_move_after_which_time_was_added_took_an_unknown_time():
    games = StoredGames(timed("1/600:600", "0:09:00", "0:09:00", "0:18:00", "0:08:30"))
    taken = games.seconds_taken(np.array([0, 0]), np.array([2, 3]))
    assert np.array_equal(taken, [np.nan, 30], equal_nan=True)


def test_a_file_that_stops_in_a_game_is_noted():
    (note,) = read_pgn(pgn("1. e4 e5 2. Nf3", Result="1-0").encode()).mended
    assert "cut short" in note.detail


def test_blank_lines_and_noise_are_refused(tmp_path):
    with pytest.raises(rackmill.RackmillError, match="no game"):
        imported(tmp_path, "\n" * 3_000_000)
    with pytest.raises(rackmill.RackmillError, match="not text"):
        imported(tmp_path, random.Random(1).randbytes(3_000_000))


def test_an_archive_is_to_be_unpacked(tmp_path):
    with pytest.raises(rackmill.RackmillError, match="unpack"):
        imported(tmp_path, bz2.compress(pgn().encode()), "games.pgn.bz2")


def test_a_row_has_the_ratings_clocks_and_speed(tmp_path):
    moves = "1. e4 { [%clk 0:03:00] } 1... e5 2. Nf3 { [%eval 0.2] [%clk 0:02:58.5] } 1-0"
    ((game,), _) = imported(tmp_path, pgn(moves, WhiteElo=1850, BlackElo="?", TimeControl="180+2"))
    names = "white_elo", "black_elo", "speed", "clocks", "result"
    assert [game[name] for name in names] == [1850, None, "blitz", [180, None, 178.5], "1-0"]


def test_a_dump_that_was_cut_short_keeps_its_whole_games(tmp_path, club_pgn):
    packed = gzip.compress(club_pgn.read_bytes())
    games, causes = imported(tmp_path, packed[: len(packed) // 2], "cut.pgn.gz")
    expected = oracle_games(club_pgn.read_text())[: len(games)]
    assert len(games) > 100
    assert [game["moves"] for game in games] == list(map(uci_moves, expected))
    assert sum(causes.values()) == 1


def test_damage_to_a_games_moves_never_costs_the_next_game():
    rng, last = random.Random(1), pgn(White="Last")
    for _ in range(3000):
        moves = list("1. e4 {good} e5 (1... c5 $1) 2. Nf3 1-0")
        for _ in range(3):
            moves[rng.randrange(len(moves))] = rng.choice('(){}[]";%*\n 0-=')
        games = read_pgn((pgn("".join(moves)) + last).encode()).games
        assert (games["white"][-1].as_py(), games["moves"][-1].as_py()) == ("Last", MATE), moves


# Where our reading differs from python-chess's: the plies of each game, and the causes.
AWKWARD = {
    "no_moves_but_game_termination_2": ([], {"two results": 1}),
    "headers-and-moves-on-the-same-line": ([], {VARIANT: 3}),
    "leading-whitespace": ([5, 5, 5, 5], {}),
    "anastasian-lewis": ([], {"a null move": 1}),
    "antichess-programfox": ([], {VARIANT: 2}),
    "cutechess-fischerrandom": ([], {VARIANT: 4}),
    "knightvuillaume-jannlee-zh-lichess": ([], {VARIANT: 1}),
    "saturs-jannlee-zh-lichess": ([], {VARIANT: 1}),
    "chesscom_2": ([], {VARIANT: 1}),
    "chesscom_3": ([68], {}),
    "black2move": ([], {ILLEGAL: 1}),
}


def test_each_awkward_file_gives_its_games_or_a_cause(reference, caplog):
    caplog.set_level(logging.CRITICAL)
    files = sorted((reference / "chess/pgn").rglob("*.pgn"))
    assert len(files) > 40
    for file in files:
        text = file.read_text("utf-8-sig", errors="replace")
        games, skipped, _ = read_pgn(text.encode())
        moves, causes = games["moves"].to_pylist(), Counter(note.cause for note in skipped)
        theirs = [uci_moves(game) for game in oracle_games(text) if not game.errors]
        if file.stem in AWKWARD:
            assert (list(map(len, moves)), causes) == AWKWARD[file.stem], file
        elif file.stem == "immortal-games":
            assert moves == [game for game in theirs if game in moves]
            assert (len(moves), causes) == (31, {ILLEGAL: 4, "two results": 1})
        else:
            assert (moves, causes) == (theirs, {}), file


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("2025-05-frames", 438),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("2013-01", 121_332),
                ("rapid", 58_725),
                ("clocks-one-player", 37_221),
                ("clocks-mixed", 4109),
            ]
        ),
    ],
)
def test_real_games_end_where_the_oracles_do_and_come_back_whole(reference, tmp_path, name, count):
    source = reference / f"chess/games/lichess-{name}.pgn.zst"
    result = rackmill.import_games(source, tmp_path / "games", local=True)
    assert set(result.skipped) <= {VARIANT}
    assert result.games + sum(each.games for each in result.skipped.values()) == count

    games = StoredGames(rows_of(result.path))
    ours = (games.native.replay(row, plies).fen() for row, plies in enumerate(games.plies.tolist()))
    with io.TextIOWrapper(pa.input_stream(source), "utf-8") as text:
        boards = iter(lambda: chess.pgn.read_game(text, Visitor=chess.pgn.BoardBuilder), None)
        for board in boards:
            if type(board) is chess.Board and not board.chess960:
                assert next(ours) == board.fen()
    assert next(ours, None) is None

    rackmill.export_games(result.path, tmp_path / "again.pgn.zst")
    rackmill.import_games(tmp_path / "again.pgn.zst", tmp_path / "again", local=True)
    assert without_ids(tmp_path / "again") == without_ids(result.path)
