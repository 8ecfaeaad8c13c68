"""Plays `rackmill bot` against HastyBot on a clock: python bot_games.py GAMES SECONDS_A_GAME"""

import json
import random
import subprocess
import sys
import time

import rackmill

EMPTY_BOARD = "/".join(["15"] * 15)
COMMAND = [sys.executable, "-m", "rackmill", "bot", "best"]

games, seconds = int(sys.argv[1]), float(sys.argv[2])
referee, wins, late = rackmill.Analyzer(), 0, 0
all_tiles = "A" + referee.position(f"{EMPTY_BOARD} A/ 0/0 0").unseen

with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bot:
    bot.stdout.readline()  # the greeting: it is ready
    for number in range(games):
        rng = random.Random(number)
        position = referee.position(f"{EMPTY_BOARD} {''.join(rng.sample(all_tiles, 7))}/ 0/0 0")
        bots_turn, last, clock = number % 2 == 0, "", seconds
        while not position.is_over:
            if bots_turn:
                started = time.monotonic()
                print(f"{position.cgp} {last} tmr {int(1000 * clock)};", file=bot.stdin, flush=True)
                move = json.loads(bot.stdout.readline())["move"]
                clock -= time.monotonic() - started
            else:
                move = position.moves(1)[0].text
            position = position.play(move, seed=rng.getrandbits(32))  # raises if it is illegal
            bots_turn, last = not bots_turn, f"lm {move};"
        own, other = position.scores if bots_turn else reversed(position.scores)
        wins += own > other
        late += clock < 0
print(f"won {wins} of {games}, lost {late} on time")
