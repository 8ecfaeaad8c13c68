"""Chess players in `match` and `gen`."""

import json
import math
from collections import Counter
from functools import partial

import psutil
import pytest
import ray

import rackmill
from cluster.placement import Placement
from cluster.runner import staying_connected
from tests.chess.support import oracle_games, write_engine
from tests.support.helpers import is_working, refusal, rows_of, run, start, wait_until

STARTER = "net:chess-starter"


def test_the_starter_beats_random_moves_and_seldom_draws():
    result = rackmill.match(STARTER, "random", 40, seed=1, local=True)
    assert result.win_rate >= 0.9
    assert result.draws < 8


def test_a_match_is_scored_as_the_oracle_scores_its_games(tmp_path):
    players = f"{STARTER},elo=900,temperature=3", "random"
    result = rackmill.match(*players, 20, out=tmp_path / "m", keep_games=True, seed=2, local=True)
    rackmill.export_games(tmp_path / "m/dataset", tmp_path / "games.pgn")
    games, scores = oracle_games((tmp_path / "games.pgn").read_text()), []
    for number, game in enumerate(games):
        board = game.end().board()
        assert not game.errors
        assert game.headers["Result"] == board.result(claim_draw=True) != "*"
        assert game.headers["White" if number % 2 else "Black"] == "random"
        assert board.move_stack[:4] == games[number ^ 1].end().board().move_stack[:4]
        whites = {"1-0": 1, "0-1": 0}.get(game.headers["Result"], 0.5)
        scores.append(1 - whites if number % 2 else whites)
    assert [result.wins, result.draws, result.losses] == [scores.count(x) for x in (1, 0.5, 0)]
    assert result.endings == Counter(game.headers["Termination"] for game in games)
    assert result.elo == pytest.approx(400 * math.log10(sum(scores) / (40 - sum(scores))))
    assert result.elo_range[0] < result.elo < result.elo_range[1]
    rackmill.report(tmp_path / "m")
    assert "the player draws as" in (tmp_path / "m/report.html").read_text()


def test_a_match_resumes_on_ray_to_the_same_games(tmp_path):
    players = f"{STARTER},temperature=1", "uci:stockfish,nodes=50,Hash=1"
    rackmill.match(*players, 8, out=tmp_path / "whole", seed=3, local=True)
    rackmill.match(*players, 4, out=tmp_path / "parts", seed=3, local=True)
    output = run("match", "--out", tmp_path / "parts", "--pairs", 8).stdout
    assert "Elo" in output
    assert rows_of(tmp_path / "parts", "results") == rows_of(tmp_path / "whole", "results")


def test_games_that_cannot_differ_are_warned_of():
    with pytest.warns(UserWarning, match="every game"):
        rackmill.match(STARTER, f"{STARTER},elo=900", 1, opening_plies=0, local=True)


def test_the_sequential_test_stops_early():
    result = rackmill.match(STARTER, "random", 500, sprt=0.6, seed=1, local=True)
    assert (result.verdict, result.pairs < 200) == ("better", True)


def test_generated_games_do_not_depend_on_shards_and_can_be_trained_on(tmp_path):
    for shard_games in (4, 40):
        out = tmp_path / str(shard_games)
        rackmill.generate(out, 40, player="random", seed=5, shard_games=shard_games, local=True)
    assert rows_of(tmp_path / "4") == rows_of(out)
    assert rackmill.verify(out, sample=1, local=True).regenerated == 40
    assert (
        rackmill.train(out, tmp_path / "run", steps=1, batch_size=8, width=8, local=True).steps == 1
    )


@pytest.mark.parametrize(
    ("players", "cause"),
    [
        ("random hasty", "hasty"),
        ("chess-starter random", "write net:chess-starter"),
        (f"{STARTER},elo=9000 random", "elo"),
        ("person:1500 random", "person:elo=1500"),
        ("person:elo=9000 random", "elo must"),
        ("uci:stockfish random", "depth=N or nodes=N"),
        ("uci:no-such-engine,depth=1 random", "no program"),
        ("random stockfish", "uci:PROGRAM,depth=N"),
        ("uci:stockfish,depth=1,UCI_Elo=800 random", "UCI_Elo must"),
        ("uci:stockfish,depth=1,Skill=3 random", "Skill Level"),
        ("random random --evaluators 1", "this job has none"),
        (f"{STARTER} random --evaluators 2", "--local has one evaluator"),
    ],
)
def test_a_wrong_player_is_explained(players, cause):
    assert cause in refusal("match", *players.split(), "--pairs", 1, "--local")


HANG = "(here / 'child').write_text(str(subprocess.Popen(['sleep', '600']).pid)); time.sleep(600)"


def is_gone(pid):
    return not (psutil.pid_exists(pid) and is_working(psutil.Process(pid)))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("sys.exit('no book')", "no book"),
        ("move = 'a1a8q'", "illegal in"),
        (HANG, "timeout=SECONDS"),
    ],
    ids=["dies", "cheats", "hangs"],
)
def test_a_faulty_engine_stops_the_job_and_costs_no_game(tmp_path, fault, cause):
    engine = write_engine(tmp_path / "engine", f"if (here / 'faulty').exists(): {fault}")
    match = "match", f"uci:{engine},depth=1,timeout=4", "random", "--out", tmp_path / "m", "--local"
    run(*match, "--pairs", 4)
    finished = rows_of(tmp_path / "m", "results")
    (tmp_path / "faulty").touch()
    message = refusal(*match, "--pairs", 8, "--workers", 1)
    assert str(engine) in message
    assert cause in message
    assert not [
        p for p in psutil.process_iter(["cmdline"]) if str(engine) in (p.info["cmdline"] or ())
    ]
    if fault == HANG:
        wait_until(lambda: is_gone(int((tmp_path / "child").read_text())), 10)
    (tmp_path / "faulty").unlink()
    assert json.loads(run(*match, "--pairs", 8, "--json").stdout)["pairs"] == 8
    assert rows_of(tmp_path / "m", "results")[:8] == finished


def test_an_engine_and_its_children_do_not_outlive_a_killed_match(tmp_path):
    engine, child = write_engine(tmp_path / "engine", HANG), tmp_path / "child"
    with start("match", f"uci:{engine},depth=1", "random", "--pairs", 1, "--local") as match:
        pid = int(wait_until(lambda: child.exists() and child.read_text()))
        pids = pid, psutil.Process(pid).ppid()
        match.kill()
    assert wait_until(lambda: all(map(is_gone, pids)), 10)


def test_an_engines_games_do_not_depend_on_their_shard(tmp_path):
    for size in (1, 4):
        options = {"player": "uci:stockfish,depth=3,Hash=1", "opponent": "random", "seed": 1}
        rackmill.generate(tmp_path / str(size), 4, **options, shard_games=size, local=True)
    assert rows_of(tmp_path / "1") == rows_of(tmp_path / "4")


READ_BOOK = "move = list(board.legal_moves)[int(Path(options['Book']).read_text())]"


def test_a_replaced_engine_or_book_is_refused(tmp_path, monkeypatch):
    def play(on_go, book, pairs):
        write_engine(tmp_path / "engine", on_go)
        (tmp_path / "book").write_text(book)
        player = "uci:./engine,depth=1,Book=book"
        return rackmill.match(player, "random", pairs, out="m", local=True).pairs

    monkeypatch.chdir(tmp_path)
    play(READ_BOOK, "0", 1)
    for other in [("pass", "0"), (READ_BOOK, "-1")]:
        with pytest.raises(rackmill.RackmillError, match=r"the engine \./engine has changed"):
            play(*other, 2)
    assert play(READ_BOOK, "0", 2) == 2


def test_an_engine_that_is_rebuilt_in_mid_job_stops_it(tmp_path):
    engine = write_engine(tmp_path / "engine", "with open(__file__, 'a') as me: me.write('#')")
    options = {"player": f"uci:{engine},depth=1", "opponent": "random", "shard_games": 1}
    with pytest.raises(rackmill.RackmillError, match="not the one that the job began with"):
        rackmill.generate(tmp_path / "games", 2, **options, workers=1, local=True)
    assert rackmill.info(tmp_path / "games").games == 1


def test_a_choice_that_an_engine_lacks_is_refused(tmp_path):
    player = f"uci:{write_engine(tmp_path / 'engine', 'pass')},depth=1,Style=Wild"
    with pytest.raises(rackmill.RackmillError, match="Style must be one of Solid, Very Risky"):
        rackmill.match(player, "random", 1, local=True)


@pytest.mark.slow
def test_relative_paths_and_an_onnx_net_work_on_a_ray_with_gpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ray, "init", partial(ray.init, num_gpus=1))
    write_engine(tmp_path / "engine", READ_BOOK)
    (tmp_path / "book").write_text("-1")
    (tmp_path / "engine.py").write_text("raise ImportError")  # it must not shadow our package
    match = partial(rackmill.match, STARTER, "uci:./engine,depth=1,Book=book", 1, seed=1)
    with staying_connected(Placement(workers=1)):
        assert ray.cluster_resources()["GPU"] == 1
        assert match() == match(local=True)
        with pytest.raises(rackmill.RackmillError, match="cannot use the GPU"):
            match(evaluators=1)
