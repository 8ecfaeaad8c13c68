import random

import pyarrow as pa

from nim import NIM
from nim.records import game_format
from rackmill.game_parts import Setup

STRATEGIES = {
    "perfect": lambda stones, rng: stones % 4 or 1,
    "careless": lambda stones, rng: rng.randint(1, min(stones, 3)),
}


def has_player(spec):
    return spec in STRATEGIES


def set_up_games(options, existing):
    asked = {
        name: value
        for name, value in options.given().items()
        if name in ("player", "opponent", "stones")
    }
    usual = existing.manifest.settings if existing else {"opponent": options.player, "stones": 21}
    return Setup(NIM, usual | asked, "Nim")


set_up_match = set_up_games


def usual_shard_games(manifest, new_games):
    return 10


def are_repeatable(manifest):
    return True


def shard_player(manifest, assets, judges):
    strategies = [STRATEGIES[manifest.settings[role]] for role in ("player", "opponent")]

    def play(number):
        rng, takes = random.Random(f"{manifest.seed} {number}"), []
        while stones := manifest.settings["stones"] - sum(takes):
            takes.append(strategies[(number + len(takes)) % 2](stones, rng))
        return takes

    return lambda shard: game_format.numbered(
        manifest, shard, pa.table({"takes": list(map(play, shard.numbers().tolist()))})
    )
