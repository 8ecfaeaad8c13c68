"""Games to test with, and python-chess as the oracle."""

import hashlib
import io
import random
import subprocess
import sys
from contextlib import contextmanager

import chess
import chess.pgn

from tests.support.helpers import COMMAND

FOOLS_MATE = "1. f3 e5 2. g4 Qh4# 0-1"


def pgn(moves=FOOLS_MATE, **tags):
    lines = [f'[{name} "{value}"]' for name, value in ({"Event": "Test"} | tags).items()]
    return "\n".join([*lines, "", moves, "", ""])


def random_boards(games, seed=1, plies=200):
    """Yields one python-chess board again and again, as random moves change it."""
    rng = random.Random(seed)
    for _ in range(games):
        board = chess.Board()
        while board.ply() < plies and any(board.legal_moves):
            board.push(rng.choice(list(board.legal_moves)))
            yield board


def club_games(count, seed=1):
    """Players over 1500 always capture if they can, and the others never do."""
    rng, texts = random.Random(seed), []
    for number in range(count):
        board, words = chess.Board(), []
        ratings = [rng.choice([1000, 1100, 2000, 2200]) for _ in "wb"]
        base = rng.choice([60, 300, 600])
        while board.ply() < 24 and (moves := list(board.legal_moves)):
            is_greedy = ratings[board.ply() % 2] > 1500
            liked = [move for move in moves if board.is_capture(move) == is_greedy]
            left = base - 4 * (board.ply() // 2)
            words.append(board.san_and_push(rng.choice(liked or moves)))
            words.append(f"{{ [%clk 0:{left // 60:02}:{left % 60:02}] }}")
        result = board.result() if board.is_game_over() else rng.choice(["1-0", "0-1", "1/2-1/2"])
        tags = {"WhiteElo": ratings[0], "BlackElo": ratings[1], "TimeControl": f"{base}+0"}
        texts.append(pgn(" ".join([*words, result]), Round=number, Result=result, **tags))
    return "".join(texts)


def is_held_out(game):
    """For an imported game. The rule must never change, or nets would be graded on their games."""
    text = (game["fen"] or "") + "".join(game["moves"])
    return int(hashlib.sha256(text.encode()).hexdigest()[:16], 16) % 20 == 0


def oracle_games(text):
    handle = io.StringIO(text, newline=None)
    return list(iter(lambda: chess.pgn.read_game(handle), None))


def uci_moves(game):
    return [move.uci() for move in game.mainline_moves()]


def write_engine(path, on_go):
    """A UCI engine that runs `on_go` at each search, and else plays its first legal move."""
    path.write_text(
        f"""#!{sys.executable}
import os, subprocess, sys, time
from pathlib import Path
import chess
here, options = Path(__file__).parent, dict()
for line in sys.stdin:
    words = line.split()
    if words[0] == "uci":
        print("option name Book type string default <empty>")
        print("option name Style type combo default Solid var Solid var Very Risky")
        print("uciok", flush=True)
    elif words[0] == "isready":
        print("readyok", flush=True)
    elif words[0] == "setoption":
        options[words[2]] = words[4]
    elif words[0] == "position":
        board = chess.Board(" ".join(words[2:8]))
        for move in words[9:]:
            board.push_uci(move)
    elif words[0] == "go":
        move = next(iter(board.legal_moves))
        {on_go}
        print("bestmove", move, flush=True)
"""
    )
    path.chmod(0o755)
    return path


@contextmanager
def serving(port=0, has_stockfish=True, command=(COMMAND,)):
    """Yields the address of a `rackmill play`."""
    hidden = (
        "import workers.programs as programs; programs.find_program = lambda name: None\n"
        "from rackmill.cli import main; main()"
    )
    command = command if has_stockfish else (sys.executable, "-c", hidden)
    with subprocess.Popen(
        [*command, "play", "--port", str(port)], stdout=subprocess.PIPE
    ) as server:
        try:
            yield server.stdout.readline().decode().split()[1]
        finally:
            server.kill()
