"""Distils a transformer into a native net, which plays far faster.

python distil.py GAMES STEPS PAIRS [TEACHER]    # without a teacher, it trains a tiny one
"""

import sys

import rackmill

games, steps, pairs = map(int, sys.argv[1:4])
rackmill.generate("games", games, seed=1, local=True)

if sys.argv[4:]:
    teacher = sys.argv[4]
else:
    teacher = rackmill.train("games", "teacher", preset="tiny", steps=steps, local=True).path

student = rackmill.train(
    "games",
    "student",
    preset="native",
    teacher=teacher,
    head_shares={"win": 0},  # it learns its chances from the teacher alone, and not from results
    steps=steps,
    batch_size=16,
    local=True,
)
print("divergence from the teacher:", student.losses["teacher"])
rackmill.export("student", "student.rmnet")
print(rackmill.match("net:student.rmnet", "hasty", pairs, local=True))
