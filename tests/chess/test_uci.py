"""`rackmill uci`, with python-chess as its client."""

import sys

import chess
import chess.engine
import pytest

import rackmill
from tests.support.helpers import COMMAND, run

CLOCKS = chess.engine.Limit(white_clock=180, black_clock=170, white_inc=2, black_inc=2)


@pytest.fixture(scope="module")
def engine():
    with chess.engine.SimpleEngine.popen_uci([COMMAND, "uci"], timeout=120) as running:
        yield running


def answers(*lines):
    output = run("uci", "--temperature", 0, input="\n".join(lines)).stdout
    return [line for line in output.splitlines() if not line.startswith("info depth")]


def test_it_plays_whole_games_with_clocks(engine):
    for game, elo in enumerate((900, 2100)):
        board = chess.Board()
        while not board.is_game_over(claim_draw=True):
            played = engine.play(board, CLOCKS, game=game, options={"UCI_Elo": elo}, ponder=True)
            assert played.move in board.legal_moves
            board.push(played.move)


def test_an_endless_search_ends_at_stop(engine):
    with engine.analysis(chess.Board()) as analysis:
        line = analysis.get()["pv"]
        analysis.stop()
        assert analysis.wait().move == line[0]


def test_the_history_and_the_rating_reach_the_net(engine):
    board, analyzer, differences = chess.Board(), rackmill.ChessAnalyzer(), 0
    while board.ply() < 80 and not board.is_game_over():
        options = {"UCI_Elo": 2000, "Temperature": "0"}
        move = engine.play(board, chess.engine.Limit(depth=1), options=options).move
        history = [each.uci() for each in board.move_stack]
        told = analyzer.analyze(chess.STARTING_FEN, moves=history, elo=2000).moves[0].move
        assert move.uci() == told
        differences += analyzer.analyze(board.fen()).moves[0].move != told
        board.push(move)
    assert differences


def test_it_takes_the_options_of_lichess_bot_and_shows_its_chances(engine):
    options = {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/"}
    board = chess.Board("4k3/pppp4/8/8/8/8/PPPP4/3QK3 w - - 0 30")
    shown = engine.play(
        board, CLOCKS, options=options | {"UCI_ShowWDL": True}, info=chess.engine.INFO_ALL
    )
    chances = shown.info["wdl"].relative
    assert (chances.total(), chances.wins > chances.losses) == (1000, True)
    assert "wdl" not in engine.analyse(board, CLOCKS)


@pytest.mark.parametrize(
    ("fen", "score"),
    [
        ("8/8/4k3/8/8/4K3/8/8 w - - 0 60", chess.engine.Cp(0)),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 60", chess.engine.Cp(0)),
        ("7k/6Q1/6K1/8/8/8/8/8 b - - 0 60", chess.engine.Mate(0)),
    ],
)
def test_a_game_that_is_over_has_its_exact_score(engine, fen, score):
    assert engine.analyse(chess.Board(fen), CLOCKS)["score"].relative == score


TELLS_ITS_TIME_CONTROL = """
import sys
from rackmill.chess import uci
from rackmill.cli import main

def forecasts(judge, boards, conditions, real=uci.forecasts):
    print(f"info string {conditions[0].base:g}+{conditions[0].increment:g}", flush=True)
    return real(judge, boards, conditions)

uci.forecasts, sys.argv[1:] = forecasts, ["uci"]
main()
"""


def test_the_time_control_is_learned_from_each_games_first_clock():
    first = chess.engine.Limit(time=10)
    later = chess.engine.Limit(white_clock=90, black_clock=80, white_inc=2, black_inc=2)
    command = [sys.executable, "-c", TELLS_ITS_TIME_CONTROL]
    with chess.engine.SimpleEngine.popen_uci(command, timeout=120) as engine:
        for game, clocks, control in ((1, CLOCKS, "180+2"), (2, later, "90+2")):
            board, told = chess.Board(), []
            for limit in (first, first, clocks, later, first):
                played = engine.play(board, limit, game=game, info=chess.engine.INFO_ALL)
                board.push(played.move)
                told.append(played.info["string"])
            assert told == ["nan+nan", "nan+nan", control, control, control]


def test_what_it_does_not_know_is_ignored():
    lines = "xyzzy", "", "joho isready", "setoption name Style value 9", "stop", "quit", "isready"
    assert answers(*lines) == ["readyok"]


def test_it_reads_both_ways_to_castle_and_writes_one():
    fen = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"
    found = answers(f"position fen {fen} moves e1h1", "go searchmoves e8c8")
    assert found == ["bestmove e8c8"]


def test_a_bad_position_or_option_is_named_and_gets_no_move():
    lines = "setoption name UCI_Elo value lots", "position startpos moves e2e5", "go movetime 5"
    option, position, move = answers(*lines)
    assert ("UCI_Elo" in option, "e2e5" in position, move) == (True, True, "bestmove 0000")


def test_it_needs_neither_torch_nor_ray():
    program = (
        "import sys; sys.modules.update(torch=None, ray=None); sys.argv[1:] = ['uci']\n"
        "from rackmill.cli import main; main()"
    )
    assert "bestmove" in run("-c", program, command=[sys.executable], input="go\n").stdout
