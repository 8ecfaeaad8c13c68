"""MAGPIE as a player. The real one plays only if RACKMILL_MAGPIE is the path of its program."""

import os
import pickle
import re
from collections import Counter
from pathlib import Path

import psutil
import pytest

import rackmill
from engine.scrabble.players import read_player
from engine.scrabble.position import SQUARES
from engine.scrabble.rules import checked_move
from engine.scrabble.search import Searcher
from tests.support import magpie_stand_in
from tests.support.helpers import is_working, rows_of, situations, snapshot, unseen_tiles
from workers.scrabble.magpie.chooser import MagpieChooser
from workers.scrabble.magpie.history import history_commands, tiles_placed

SEARCHES = "plies=2,candidates=4,iterations=40,infer=2,endgame=1"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "MAGPIE, built"


@pytest.fixture
def magpie(home):
    return f"magpie:{magpie_stand_in.install(home)}"


@pytest.fixture
def job(toy_options):
    return {"seed": 1, "local": True, "workers": 1, **toy_options}


@pytest.fixture
def real():
    if not (program := os.environ.get("RACKMILL_MAGPIE")):
        pytest.skip("set RACKMILL_MAGPIE to the path of MAGPIE's bin/magpie")
    return f"magpie:{program}"


def dialogues(home):
    """The commands that each process was sent, by its id."""
    return {int(file.name[6:]): file.read_text().splitlines() for file in home.glob("heard-*")}


def survivors(home):
    children = psutil.Process().children(recursive=True)
    return [child for child in children if child.pid in dialogues(home) and is_working(child)]


def test_its_games_are_those_of_the_moves_that_it_names(magpie, home, job, tmp_path):
    """The stand-in plays as hasty does, but only if it is given the job's words and leaves."""
    options = job | {"workers": 2, "shard_games": 5, "endgame_plies": 0}
    rackmill.generate(tmp_path / "theirs", 20, player=f"{magpie},{SEARCHES},peg=2", **options)
    rackmill.generate(tmp_path / "ours", 20, **options)
    ours, theirs = (rows_of(tmp_path / name).drop_columns("game_id") for name in ("ours", "theirs"))
    assert ours == theirs
    playing = [lines for lines in dialogues(home).values() if "-lex" in lines[0]]
    assert len(playing) == 2  # one for each thread, and not for each shard
    used = {line.split()[0] for lines in playing for line in lines}
    assert used >= {"generate", "simulate", "commit", "peg", "endgame"}
    assert not survivors(home)


def test_a_match_resumes_only_with_the_same_program_and_settings(magpie, home, job, tmp_path):
    job |= {"out": tmp_path / "match"}
    assert rackmill.match(magpie, "hasty", 2, **job).win_rate == 0.5
    longer = rackmill.match(f"{magpie},timeout=90", "hasty", 6, **job)
    assert (longer.pairs, longer.win_rate) == (6, 0.5)
    with pytest.raises(rackmill.RackmillError, match="plies=2"):
        rackmill.match(f"{magpie},plies=2", "hasty", 12, **job)
    for file in (home / "bin/magpie", home / "data/strategy/winpct.csv"):
        file.write_text((before := file.read_text()) + "\n")
        with pytest.raises(rackmill.RackmillError, match=r"the program .*magpie has changed"):
            rackmill.match(pairs=12, **job)
        file.write_text(before)


def with_opponents_rack(lexicon, turn):
    racks = turn.position.racks[0], bytes(unseen_tiles(lexicon, turn.position)[:7])
    return turn._replace(position=turn.position._replace(racks=racks))


def test_it_is_told_no_hidden_tile(magpie, home, wide):
    """Its turns are given with the opponent's rack, and with the tiles that they exchanged."""
    turns = [with_opponents_rack(wide, turn) for turn in situations(wide, 20) if turn.position.bag]
    assert any(turn.last_move and turn.last_move.text.startswith("exch") for turn in turns)
    source = MagpieChooser.open(read_player(f"{magpie},plies=2,infer=6"))
    pickle.loads(pickle.dumps(source)).evaluator()(wide, turns)  # as a worker receives it
    heard = "\n".join(max(dialogues(home).values(), key=len))
    for turn, told in zip(turns, re.split(r"simulate.*", heard)[:-1], strict=True):
        position, rack = turn.position, wide.tiles.spell(turn.position.racks[0])
        assert re.findall(r"cgp \S+ (\S+)", told) == [f"{rack}/"]
        racks = re.findall(r"rack (\S+)\ncommit (\S+)", told)
        assert all(shown == rack for shown, move in racks if move == "pass")
        shown = b"".join(wide.tiles.read(shown) for shown, move in racks if move != "pass")
        on_board = [0 if tile & 0x80 else tile for tile in position.board if tile]
        assert Counter(shown) == Counter(on_board if racks else [])
        assert "exch" not in told


def test_the_made_up_game_builds_the_board_and_ends_with_the_second_players_move(toy):
    tiles, checked = toy.tiles, 0
    for position, last_move, *_ in situations(toy, 20):
        if not (position.bag and tiles_placed(tiles, last_move)):
            continue
        _, *commands = history_commands(tiles, position, last_move)
        built = position._replace(board=bytes(SQUARES))
        for rack, move in zip(commands[::2], commands[1::2], strict=True):
            before = built._replace(racks=(tiles.read(rack[5:]), b""))
            played = checked_move(toy, before, move[7:], allows_phonies=True)
            built = before._replace(board=board_after(tiles, before.board, played))
        assert (built.board, played.score) == (position.board, last_move.score)
        assert len(commands) % 4 == 0
        checked += 1
    assert checked > 80


def board_after(tiles, board, move):
    place, word, *_ = move.native
    squares = bytearray(board)
    if place:
        start = 15 * (int(re.sub(r"\D", "", place)) - 1) + ord(re.sub(r"\d", "", place)) - ord("A")
        for offset, letter in enumerate(re.findall(r"\[.*?\]|.", word)):
            if letter != ".":
                squares[start + offset * (1 if place[0].isdigit() else 15)] = tiles.read(letter)[0]
    return bytes(squares)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("die", r"in \S+ \S+/.*: MAGPIE ended .*its last words were 'out of memory'"),
        ("hang", r"MAGPIE did not finish within 3 s; if it is only slow, add timeout="),
        ("cheat", r"MAGPIE played 8H AAAAAAAA, which is illegal in \S+ \S+/"),
        ("mumble", r"MAGPIE named no move after 'generate'"),
        ("complain", r"MAGPIE said '\(error 7\) no such luck'"),
    ],
)
def test_a_fault_stops_the_job_and_keeps_its_shards(magpie, home, job, tmp_path, fault, cause):
    (home / "fault").write_text(f"{fault} 100")
    out, player = tmp_path / "games", f"{magpie},timeout={3 if fault == 'hang' else 60}"
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.generate(out, 20, player=player, shard_games=2, **job)
    assert 0 < len(rows_of(out)) < 20
    assert not survivors(home)
    if fault == "die":
        (home / "fault").unlink()
        kept = snapshot(out / "games")
        rackmill.generate(out, 20, local=True, workers=1)
        assert len(rows_of(out)) == 20
        assert kept.items() < snapshot(out / "games").items()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("magpie", "expected hasty"),
        ("magpie:nowhere/magpie", "there is no program nowhere/magpie"),
        ("magpie:/bin/true", "there is no file .*standard15.txt; download MAGPIE's data"),
        ("{},seconds=1", "there is no option 'seconds'"),
        ("{},infer=2", "for its sims; add plies=2"),
        ("{},iterations=1k", "for its sims; add plies=2"),
        ("{},plies=2,iterations=20", "at 8 or more a candidate, must be from 120"),
        ("{},peg=5", "peg must be from 0 to 4"),
        ("{},timeout=0", "timeout must be from 1"),
    ],
)
def test_a_bad_spec_is_refused_before_any_work(magpie, job, tmp_path, spec, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        rackmill.match(spec.format(magpie), "hasty", 2, out=tmp_path / "match", **job)
    assert not (tmp_path / "match").exists()


@pytest.mark.parametrize("name", ["builtin", "toy", "wide"])
def test_the_real_one_finds_the_best_static_move_in_the_jobs_lexicon(real, request, name):
    lexicon = request.getfixturevalue(name)
    # The two differ in their adjustments for the first move and for the end of the bag.
    turns = [t for t in situations(lexicon, 20) if t.position.bag > 7 and any(t.position.board)]
    moves = MagpieChooser.open(read_player(real)).evaluator()(lexicon, turns)
    best = [Searcher(lexicon).moves(turn.position, 1)[0].equity for turn in turns]
    assert len(turns) > 20
    assert [move.equity for move in moves] == pytest.approx(best, abs=0.01)


def test_the_real_one_plays_with_every_search_and_leaves_no_file(real, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    player = f"{real},{SEARCHES},peg=1"
    result = rackmill.match(player, "hasty", 2, seed=1, local=True, workers=1)
    assert min(result.mean_scores) > 300
    assert not [*tmp_path.iterdir(), *Path(os.environ["RACKMILL_CACHE"]).rglob("settings.txt")]
