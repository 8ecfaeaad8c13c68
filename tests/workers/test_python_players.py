"""Positions in Python, and players that are written in it."""

import json
import pickle
import shutil
from collections import Counter
from functools import partial

import numpy as np
import pytest
import torch

import rackmill
from tests.support.helpers import refusal, rows_of, run, stored_features

EMPTY = "/".join(["15"] * 15)
QUIZ = EMPTY.replace("15", "7QUIZ4", 8).replace("7QUIZ4", "15", 7)


@pytest.fixture(scope="module")
def analyzer():
    return rackmill.Analyzer()


def greedy(positions):
    return [position.moves(1)[0] for position in positions]


def test_a_position_lists_and_plays_its_moves(analyzer):
    position = analyzer.position(f"{EMPTY} EIQSTUZ/ 0/0 0")
    assert (position.rack, position.bag, len(position.unseen)) == ("EIQSTUZ", 86, 93)
    (move,) = (each for each in position.moves() if each.text == "8H QUIZ")
    assert (move.score, move.leave, move.squares) == (44, "EST", [(7, 7), (7, 8), (7, 9), (7, 10)])
    after = position.play(move, seed=1)
    assert (after.scores, after.bag, after.board[7][6:9]) == ((0, 44), 82, ("", "Q", "U"))
    assert after.cgp == position.play("8h QUIZ", seed=1).cgp != position.play(move, seed=2).cgp
    assert Counter(after.play("pass").rack) >= Counter("EST")
    assert position.board[7][7] == ""


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("8H QUIZZES", "not on the rack"),
        ("8H QUIZE", "QUIZE is not a word"),
        ("1A SET", "touches neither"),
        ("exch AA", "not on the rack"),
        ("exch ..", "not on the rack"),
        ("99 SET", "not a square"),
        ("SET", "expected a move such as"),
        (None, "move must be"),
    ],
)
def test_an_illegal_move_is_explained(analyzer, move, cause):
    with pytest.raises(rackmill.RackmillError, match=cause):
        analyzer.position(f"{QUIZ} EERSSTT/ 0/44 0").play(move)


def test_a_whole_game_ends_with_the_tiles_left_counted(analyzer, builtin):
    position, totals = analyzer.position(f"{EMPTY} AEINRST/ 0/0 0"), [0, 0]
    while not position.is_over:
        move = position.moves(1)[0]
        position, totals = position.play(move, seed=3), [totals[1], totals[0] + move.score]
    left = builtin.tiles.score(builtin.tiles.read(position.rack))
    assert position.scores == (totals[0], totals[1] + 2 * left)
    assert position.moves() == []


def test_inputs_are_those_of_training_even_after_playing_on(pristine_dataset, builtin):
    games, analyzer = rows_of(pristine_dataset), rackmill.Analyzer.of_dataset(pristine_dataset)
    turns, moves = [(game, turn) for game in range(4) for turn in (2, 7, 11)], []
    for game, turn in turns:
        played = analyzer.analyze_turn(pristine_dataset, game, turn, static=True).played.move
        position = analyzer.stored_position(pristine_dataset, game, turn)
        moves += [move for move in position.moves() if move.text == played]
        since = rackmill.net_inputs(position.play(played).moves(1)).scalars[0, 67]
        assert since == stored_features(builtin, games, [(game, turn + 1)]).scalars[0, 67]
    inputs, stored = rackmill.net_inputs(moves), stored_features(builtin, games, turns)
    assert np.array_equal(inputs.board, stored.board())
    assert np.array_equal(inputs.scalars, stored.scalars)

    chance = rackmill.load_net("starter")(torch.tensor(inputs.summaries))["win"][-1].sigmoid()
    judged = rackmill.Analyzer(model="starter").analyze_turn(pristine_dataset, *turns[-1]).played
    assert float(2 * chance.detach() - 1) == pytest.approx(judged.net_value, abs=1e-4)


def test_moves_and_positions_work_after_pickling(analyzer):
    position = analyzer.position(f"{QUIZ} EERSST?/ 0/44 0")
    moves = position.moves(3)
    copies = [pickle.loads(pickle.dumps(move)) for move in moves]
    assert copies == moves
    assert [(m.leave, m.squares) for m in copies] == [(m.leave, m.squares) for m in moves]
    assert all(map(np.array_equal, rackmill.net_inputs(copies), rackmill.net_inputs(moves)))
    assert copies[0]._position._lexicon is copies[1]._position._lexicon
    copy = pickle.loads(pickle.dumps(position))
    assert copy.play(copies[0], seed=1).moves(5) == position.play(moves[0], seed=1).moves(5)


def test_a_python_hastybot_plays_hastybots_games(tmp_path):
    batches = []

    def noting(positions):
        batches.append(len(positions))
        assert all(p.cgp.split()[1].endswith("/") for p in positions if p.bag)
        return [move.text for move in greedy(positions)]

    made = rackmill.generate(
        tmp_path / "ours", 24, player=noting, seed=1, shard_games=24, local=True
    )
    rackmill.generate(tmp_path / "theirs", 24, seed=1, local=True)
    ours, theirs = (rows_of(tmp_path / name).drop_columns("game_id") for name in ("ours", "theirs"))
    assert ours.equals(theirs)
    assert (made.recipe["opponent"], max(batches) > 4) == ("python:noting", True)
    assert rackmill.verify(made.path, local=True).ok
    with pytest.raises(rackmill.RackmillError, match="give the function itself"):
        rackmill.generate(made.path, 30, local=True)


def test_two_players_of_one_name_stay_apart_and_meet_a_net():
    best, tenth = (lambda positions, n=n: [p.moves(n)[-1] for p in positions] for n in (1, 10))
    assert rackmill.match(best, tenth, 8, local=True).spread > 50
    assert rackmill.match("net:starter", tenth, 8, local=True).spread > 50


def test_the_command_takes_a_player_from_a_file(dataset, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def top(positions):\n    return [p.moves(1)[0] for p in positions]"
    )
    player = "hasty:until=40,then=python:mine.py:top"
    job = "match", player, "hasty", "--pairs", 2, "--local", "--out", "m", "--json"
    result = json.loads(run(*job, cwd=tmp_path).stdout)
    assert (result["spread"], result["players"][0]) == (0, "hasty:until=40,then=python:mine.top")
    run("match", "--out", "m", "--pairs", 3, "--local", cwd=tmp_path)
    assert "no function named tpo" in refusal(
        "match", "python:mine.py:tpo", *job[2:6], cwd=tmp_path
    )
    rackmill.sim(dataset, 10, plies=1, candidates=3, iterations=2, local=True)
    assert rackmill.grade(greedy, dataset, local=True) == rackmill.grade(
        "hasty", dataset, local=True
    )


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda positions: 1 / 0, r"raised ZeroDivisionError at test_python_players.py, line \d+"),
        (
            lambda positions: ["8H ZZZ"] * len(positions),
            "8H ZZZ cannot be played in .* not on the rack",
        ),
        (lambda positions: [None] * len(positions), "move must be"),
        (lambda positions: "pass", "must return a list"),
        (lambda positions: [], "must return a list"),
    ],
)
def test_a_player_that_fails_is_named_and_finished_games_are_kept(tmp_path, answer, cause):
    class Flaky:
        mended = False

        def __call__(self, positions):
            is_sound = self.mended or not (tmp_path / "games").exists()
            return greedy(positions) if is_sound else answer(positions)

    options = {"player": (player := Flaky()), "shard_games": 4, "workers": 1, "local": True}
    with pytest.raises(rackmill.RackmillError, match=f"the player Flaky: .*{cause}"):
        rackmill.generate(tmp_path, 8, **options)
    assert rackmill.info(tmp_path).games == 4
    player.mended = True
    with pytest.raises(rackmill.RackmillError, match=f"delete {tmp_path}/fingerprints"):
        rackmill.generate(tmp_path, 8, **options)
    shutil.rmtree(tmp_path / "fingerprints")
    assert rackmill.generate(tmp_path, 8, **options).games == 8


def test_the_players_of_a_sweep_do_not_share_a_folder(tmp_path):
    def nth(positions, rank):
        return [position.moves(rank)[-1] for position in positions]

    rackmill.match(partial(nth, rank=1), "hasty", 1, out=tmp_path, local=True)
    with pytest.raises(rackmill.RackmillError, match="nth-1"):
        rackmill.match(partial(nth, rank=9), "hasty", 2, out=tmp_path, local=True)


@pytest.mark.parametrize("job", ["gen", "match"])
def test_an_edited_player_is_refused_once_there_are_games(tmp_path, job):
    def play(answer, count):
        file, out = tmp_path / "mine.py", tmp_path / "out"
        file.write_text(f"pick = lambda p: {answer}\ntop = lambda ps: list(map(pick, ps))")
        if job == "gen":
            return rackmill.generate(out, count, player=f"python:{file}:top", local=True).games
        return rackmill.match(f"python:{file}:top", "hasty", count, out=out, local=True).pairs

    with pytest.raises(rackmill.RackmillError, match="ZeroDivisionError"):
        play("1 / 0", 2)
    assert play("p.moves(1)[0]", 2) == 2
    with pytest.raises(rackmill.RackmillError, match=r"mine\.top has changed .* restore it"):
        play("p.moves(9)[-1]", 4)
    assert play("p.moves(1)[0]  # as it was", 4) == 4
