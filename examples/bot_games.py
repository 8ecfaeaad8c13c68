"""Plays games between `rackmill bot` and HastyBot, and keeps the bot's clock.

python bot_games.py GAMES SECONDS_A_GAME [PLAYER]
"""

import json
import random
import subprocess
import sys
import time

import rackmill

EMPTY_BOARD = "/".join(["15"] * 15)

games, seconds = int(sys.argv[1]), float(sys.argv[2])
player = sys.argv[3] if len(sys.argv) > 3 else "best"
referee = rackmill.Analyzer()
all_tiles = "A" + referee.position(f"{EMPTY_BOARD} A/ 0/0 0").unseen


def ask(bot, position, last_move, clock):
    line = position.cgp + (f" lm {last_move};" if last_move else "")
    print(f"{line} tmr {int(1000 * clock)};", file=bot.stdin, flush=True)
    answer = json.loads(bot.stdout.readline())
    if "error" in answer:
        sys.exit(answer["error"])
    return answer["move"]


def play(bot, number):
    """Returns the bot's final spread, and the seconds left on its clock."""
    rng = random.Random(number)
    position = referee.position(f"{EMPTY_BOARD} {''.join(rng.sample(all_tiles, 7))}/ 0/0 0")
    bots_turn, move, clock = number % 2 == 0, None, seconds
    while not position.is_over:
        if bots_turn:
            started = time.monotonic()
            move = ask(bot, position, move, clock)
            clock -= time.monotonic() - started
        else:
            move = position.moves(1)[0].text
        position = position.play(move, seed=rng.getrandbits(32))  # raises if the move is illegal
        bots_turn = not bots_turn
    spread = position.scores[0] - position.scores[1]
    return spread if bots_turn else -spread, clock


command = [sys.executable, "-m", "rackmill", "bot", player]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bot:
    bot.stdout.readline()  # the greeting: it is ready
    spreads, clocks = zip(*(play(bot, number) for number in range(games)), strict=True)
wins, late = sum(spread > 0 for spread in spreads), sum(clock < 0 for clock in clocks)
print(f"won {wins} of {games}, lost {late} on time, and had at least {min(clocks):.2f} s left")
