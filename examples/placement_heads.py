"""Do the placement heads help? Trains a net with them and one without, and writes one report.

python placement_heads.py GAMES STEPS PAIRS
"""

import sys

import rackmill

games, steps, pairs = map(int, sys.argv[1:])
rackmill.generate("games", games, seed=1, local=True)

no_maps = {"opp_next": 0, "self_next": 0, "opp_win": 0, "self_win": 0}
for name, shares in {"with-maps": {}, "without-maps": no_maps}.items():
    changes = {
        "dataset": "games",
        "seed": 1,
        "play_with": "onnx",
        "train.preset": "tiny",
        "train.steps": steps,
        "train.head_shares": shares,
        "match.pairs": pairs,
        "match.top": 4,
    }
    rackmill.run("speedrun", name, changes=changes, local=True, progress=True)

print(rackmill.report(["with-maps", "without-maps"], "placement-heads.html"))
