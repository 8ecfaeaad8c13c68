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


def test_what_it_does_not_know_is_ignored():
    lines = "xyzzy", "", "joho isready", "setoption name Hash value 9", "stop", "quit", "isready"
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
