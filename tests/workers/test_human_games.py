"""Records as people and their tools write them. The moves and the board decide."""

import gzip
import json
import re
import shutil

import pytest

import rackmill
from tests.support.helpers import REPOSITORY, refusal, rows_of, run, snapshot

MOVES = "place", "tiles", "score", "first_score", "second_score"


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """Each game's events and row. All end by going out, and the last has an exchange."""
    folder = tmp_path_factory.mktemp("records")
    rackmill.generate(folder / "d", 30, seed=5, local=True)
    rackmill.export_games(folder / "d", folder / "gcg", gcg=True)
    texts = (file.read_text().splitlines() for file in sorted(folder.glob("gcg/*")))
    events = [[line for line in lines if line.startswith(">")] for lines in texts]
    games = list(zip(events, rows_of(folder / "d").to_pylist(), strict=True))
    return [games[0], next(game for game in games if "exchange" in game[1]["kind"][2:-4])]


@pytest.fixture
def bring(tmp_path):
    """Imports events, and returns the game's row and the counts of what was mended."""

    def bring(events, **options):
        (tmp_path / "game.gcg").write_text("\n".join(events))
        result = rackmill.import_games(tmp_path / "game.gcg", tmp_path / "d", **options)
        assert rackmill.verify(tmp_path / "d", local=True).ok
        (game,) = rows_of(tmp_path / "d").to_pylist()
        return game, {cause: found.games for cause, found in result.mended.items()}

    return bring


def with_field(events, turn, index, change):
    fields = events[turn].split()
    fields[index] = change(fields[index])
    return [*events[:turn], " ".join(fields), *events[turn + 1 :]]


def trained_turns(dataset):
    rackmill.label(dataset, turns="all", local=True)
    return set(rows_of(dataset, "labels/targets-all")["turn"].to_pylist())


def moves(game):
    return [game[name] for name in MOVES]


def test_comments_and_magpies_name_for_the_board_change_nothing(records, bring):
    events, original = records[0]
    game, mended = bring(
        ["#board-layout standard15", *(f"{event}  ON, or 8H ZA +22 22" for event in events)]
    )
    assert (moves(game), game["rack"], mended) == (moves(original), original["rack"], {})


def test_a_rack_without_its_moves_tiles_is_unknown(records, bring, tmp_path):
    events, original = records[0]
    turn = next(n for n in range(4, 12) if len(original["tiles"][n]) < 7)
    game, mended = bring(with_field(events, turn, 1, lambda _: "???????"))
    assert (moves(game), mended) == (moves(original), {"a rack that contradicts the game": 1})
    assert [n for n, rack in enumerate(game["rack"]) if rack != original["rack"][n]] == [turn]
    assert trained_turns(tmp_path / "d") & {turn - 2, turn, turn + 2} == {turn - 2, turn + 2}


def test_both_of_two_racks_that_disagree_are_unknown(records, bring, tmp_path):
    events, original = records[0]
    racks, words = original["rack"], original["tiles"]
    turn = next(n for n in range(8) if max(len(words[n]), len(words[n + 2])) < 7)
    kept = next(tile for tile in racks[turn] if tile not in words[turn] and tile != "?")
    wrong = next(tile for tile in "EIAO" if tile not in racks[turn + 2])
    game, _ = bring(with_field(events, turn, 1, lambda rack: rack.replace(kept, wrong, 1)))
    assert moves(game) == moves(original)
    assert [n for n, rack in enumerate(game["rack"]) if rack != racks[n]] == [turn, turn + 2]
    assert not trained_turns(tmp_path / "d") & {turn, turn + 2}


@pytest.mark.parametrize("symbol", [None, "?", "#"])
def test_an_exchange_without_its_tiles_is_stored_as_their_number(records, bring, tmp_path, symbol):
    events, original = records[1]
    turn = original["kind"].index("exchange", 2)
    count = len(original["tiles"][turn])
    game, mended = bring(
        with_field(events, turn, 2, lambda _: f"-{symbol * count if symbol else count}")
    )
    assert (game["kind"], game["tiles"][turn], sum(mended.values())) == (
        original["kind"],
        "." * count,
        1,
    )
    assert trained_turns(tmp_path / "d") & {turn, turn + 1} == {turn + 1}

    analyzer = rackmill.Analyzer.of_dataset(tmp_path / "d", model="starter")
    assert analyzer.analyze_turn(tmp_path / "d", 0, turn + 1, sim_plies=1, iterations=2).moves
    for out in ("again.csv", "again"):
        rackmill.export_games(tmp_path / "d", tmp_path / out, gcg=out == "again")
        again = rackmill.import_games(tmp_path / out, tmp_path / f"{out}-d").path
        assert rows_of(again)["tiles"] == rows_of(tmp_path / "d")["tiles"]


def test_a_misscore_that_stood_gives_way_to_the_board_even_if_it_decided_the_game(records, bring):
    events, original = records[0]
    loser = int(original["first_score"] > original["second_score"])
    events = with_field(events, loser, -2, lambda score: f"{int(score) + 900:+}")
    for turn in (n for n, event in enumerate(events) if event[:4] == events[loser][:4]):
        events = with_field(events, turn, -1, lambda total: str(int(total) + 900))
    game, mended = bring(events)
    assert (moves(game), mended) == (moves(original), {"a wrong score": 1})


@pytest.mark.parametrize("field", [-2, -1])
def test_a_slip_in_one_column_does_not_cost_the_game(records, bring, field):
    events, original = records[0]
    loser = int(original["first_score"] > original["second_score"])
    turn = (
        loser if field == -2 else max(n for n, e in enumerate(events) if e[:4] == events[loser][:4])
    )
    game, _ = bring(
        with_field(events, turn, field, lambda figure: figure[0] * (field == -2) + "999")
    )
    assert moves(game) == moves(original)


def test_an_import_by_older_rules_is_never_mixed_with_todays(records, tmp_path, monkeypatch):
    slipped = with_field(records[1][0], 4, 1, lambda _: "???????")
    (tmp_path / "a.gcg").write_text("\n".join([*slipped, "#player1 a A", *records[0][0]]))
    with monkeypatch.context() as patch:
        patch.setattr("workers.scrabble.human_games.HumanGame._racks_to_blame", lambda *_: set())
        patch.setattr("rackmill.api.import_sources.READING_RULES", 1)
        assert rackmill.import_games(tmp_path / "a.gcg", tmp_path / "d").games == 1
    before = snapshot(tmp_path / "d")
    with pytest.raises(rackmill.RackmillError, match="other games than its files now give"):
        rackmill.import_games(tmp_path / "a.gcg", tmp_path / "d")
    assert snapshot(tmp_path / "d") == before
    shutil.rmtree(tmp_path / "d/requests")
    with pytest.warns(UserWarning, match="starts again"):
        assert rackmill.import_games(tmp_path / "a.gcg", tmp_path / "d").games == 2
    assert rackmill.verify(tmp_path / "d", local=True).ok


def test_a_phony_and_an_unfinished_game_can_be_analyzed_and_not_learned_from(bring, tmp_path):
    events = [">ann: AEIQSTZ 8G ZQI +42 42", ">bob: DEHLNOT I6 HO.D +13 13", ">ann: -3 +0 42"]
    with pytest.raises(rackmill.RackmillError, match="ZQI is not a word; --for-analysis keeps it"):
        bring(events)
    game, _ = bring(events, for_analysis=True)
    assert (game["tiles"], game["first_score"]) == (["ZQI", "HO.D", "..."], 42)
    dataset = tmp_path / "d"
    assert rackmill.Analyzer().analyze_turn(dataset, 0, 1, static=True).moves[0].score > 13
    assert "ZQI" in run("show", dataset).stdout
    for learn in (
        lambda: rackmill.label(dataset, local=True),
        lambda: rackmill.train(dataset, tmp_path / "run", local=True),
        lambda: rackmill.Stream(dataset, batch_size=16),
        lambda: rackmill.win_table(dataset, tmp_path / "wins.csv"),
    ):
        with pytest.raises(rackmill.RackmillError, match="imported for analysis"):
            learn()


def test_a_folder_gives_every_kind_of_game_and_names_the_rest(records, pristine_dataset, tmp_path):
    (folder := tmp_path / "mixed" / "deeper").mkdir(parents=True)
    rackmill.export_games(pristine_dataset, folder / "log.csv.zst")
    events = with_field(records[0][0], 4, 1, lambda _: "???????")
    (folder / "round1.txt.gz").write_bytes(gzip.compress("\n".join(events).encode()))
    (folder / "games.csv").write_text("gameID,p1_score,p2_score\n1,400,300\n")
    (folder / "photo.jpg").write_bytes(bytes(range(256)) * 9)
    (folder / "huge.gcg").write_bytes(b"#player1 a A" + b"\n" * 1_000_001)
    (folder / ".DS_Store").write_bytes(b"\0")
    job = "import", tmp_path / "mixed", "--out", tmp_path / "d"
    assert json.loads(run(*job, "--json").stdout)["games"] == 301
    summary = run(*job).stdout
    assert re.search(r"no game: 2\n.*games\.csv\n.*photo\.jpg", summary)
    assert re.search(r"kept in spite of a rack that contradicts the game: 1\n.*line 5", summary)
    assert re.search(r"past a limit: 1\n.*huge\.gcg", summary)
    shutil.rmtree(folder)
    assert "holds no file of games" in refusal(*job)


def test_version_1_games_with_unknown_tiles_open_whole():
    checked = rackmill.verify(REPOSITORY / "tests/samples/human-v1", local=True)
    assert (checked.problems, checked.games) == ({}, 1)
