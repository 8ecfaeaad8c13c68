"""Helpers that several test files share."""

import contextlib
import ipaddress
import math
import os
import random
import socket
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from engine.scrabble import ENGINE_VERSION
from engine.scrabble.features import turn_features
from engine.scrabble.native import core
from engine.scrabble.native_net import Layer, NativeNet
from engine.scrabble.position import Move
from engine.scrabble.replay import Picks, Turns, game_positions
from engine.scrabble.words.tiles import TileSet
from engine.scrabble.words.writers import Klv2Writer, kwg_bytes
from schemas.layout import Shard
from schemas.manifest import Manifest
from schemas.scrabble.assets import asset_entries
from schemas.scrabble.native_nets import NativeNetFile
from schemas.stores.locations import open_store
from workers.scrabble.games import game_rows
from workers.scrabble.matchup import Matchup

REPOSITORY = Path(__file__).resolve().parents[2]
COMMAND = str(Path(sys.executable).with_name("rackmill"))
TINY_RECIPE = Path(__file__).with_name("tiny.toml")

TOY_TILES = {
    "small": "?,2,0,0\nA,12,1,1\nÇ,3,9,0\nE,12,1,1\nN,8,2,0\n[NY],2,30,0\nS,7,1,0\nT,8,3,0\n",
    "wide": "?,3,0,0\n"
    + "".join(
        f"{letter},{1 + index % 2},{index % 11},{int(index % 5 == 0)}\n"
        for index, letter in enumerate("АБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ")
    ),
}


def toy_files(folder, kind):
    """Writes a lexicon of random words, with random leave values."""
    rng = random.Random(kind)
    tiles = TileSet.parse(TOY_TILES[kind].encode())
    bag = [tile.name for tile in tiles.kinds[1:] for _ in range(tile.copies)]
    lengths = {"small": [2] * 25 + [3, 4, 5, 6, 7, 8, 9, 12] * 120, "wide": [2, 3, 3, 4, 5] * 120}
    words = {"".join(rng.choices(bag, k=length)) for length in lengths[kind]}
    values = [rng.randint(-15_000, 15_000) / 1000 for _ in tiles.native.leaves()]
    (folder / f"{kind}.csv").write_text(TOY_TILES[kind], encoding="utf-8")
    (folder / f"{kind}.kwg").write_bytes(kwg_bytes(tiles, words))
    (folder / f"{kind}.klv2").write_bytes(Klv2Writer(tiles).write(values))
    return {"lexicon": folder / f"{kind}.kwg", "tiles": folder / f"{kind}.csv"}


def play(lexicon, games, seed=1, **matchup):
    entries = asset_entries(lexicon.assets, lexicon.identity)
    manifest = Manifest(seed, ENGINE_VERSION, asdict(Matchup(**matchup)), entries)
    return game_rows(lexicon, manifest, Shard(0, games - 1))


def random_native_net(lexicon, seed=0, widths=(40, 7), version=1):
    """Its weights are exact in binary, so that it is the same net everywhere."""
    rng, inputs = random.Random(seed), core.summary_size(len(lexicon.tiles.kinds) - 1, version)
    sizes = [inputs, *widths, 2 if version == 1 else 3 * core.NET_COMPONENTS]

    def weights(*shape):
        values = [rng.getrandbits(8) - 128 for _ in range(math.prod(shape))]
        return np.array(values, np.float32).reshape(shape) / 1024

    return NativeNet([Layer(weights(*size), weights(size[1])) for size in pairwise(sizes)])


def write_native_net(path, lexicon, seed=0, version=2):
    tiles = {"name": lexicon.assets["tiles"].name, "identity": lexicon.identity["tiles"]}
    file = NativeNetFile(
        random_native_net(lexicon, seed, version=version), {"assets": {"tiles": tiles}}
    )
    path.write_bytes(file.encode())
    return path


def positions(lexicon, games, seed=1, **matchup):
    """Every position of some seeded games, in the order played."""
    rows = play(lexicon, games, seed, **matchup)
    return [p for row in range(games) for p in game_positions(lexicon.tiles, rows, row)[:-1]]


def situations(lexicon, games, seed=1, **matchup):
    """Those positions, each with the move that led to it."""
    turns = Turns(lexicon.tiles, play(lexicon, games, seed, **matchup))
    return [
        turns.situation(game, turn) for game, turn in zip(*turns.games_and_plies(), strict=True)
    ]


def unseen_tiles(lexicon, position):
    counts = Counter({code: kind.copies for code, kind in enumerate(lexicon.tiles.kinds)})
    counts.subtract(position.racks[0])
    counts.subtract(0 if tile & 0x80 else tile for tile in position.board if tile)
    return list(counts.elements())


def choice(workspace, player, situation):
    return Move.from_native(player.choose(workspace, situation.native, 0))


def rows_of(dataset, folder="games"):
    store = open_store(dataset)
    names = [name for name in store.entries(folder) if name.endswith(".parquet")]
    files = (pa.BufferReader(store.read(f"{folder}/{name}")) for name in names)
    tables = [pq.read_table(file).replace_schema_metadata() for file in files]
    return pa.concat_tables(tables, promote_options="default")  # their versions may differ


def mutated(data, rng):
    """With a few pieces overwritten, deleted or inserted, most often by other pieces of it."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start, source = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = data[source : source + rng.choice([0, 1, 2, 40])]
        noise = rng.randbytes(rng.randint(1, 3))
        data[start : start + rng.choice([0, 1, 1, 9])] = piece if rng.random() < 0.7 else noise
    return bytes(data)


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def run(*arguments, status=0, command=(COMMAND,), env=None, **options):
    result = subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        timeout=600,
        **options,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def refusal(*arguments, **options):
    """Runs a command that must fail as a user's mistake does, and returns its one line."""
    result = run(*arguments, status=2, **options)
    complaints = [line for line in result.stderr.splitlines() if line.startswith("rackmill: ")]
    assert complaints == result.stderr.splitlines()[-1:], result.stderr
    assert "Traceback" not in result.stderr
    return complaints[0]


def start(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([COMMAND, *map(str, arguments)], **options)


def wait_until(condition, seconds=120, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_working(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def actors_of(driver, kind="WorkerActor"):
    actors = []
    for child in psutil.Process(driver.pid).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            actors += [child] * "".join(child.cmdline()).startswith(f"ray::{kind}")
    return actors


def is_loopback(address):
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback


def assert_only_loopback(driver):
    parent = psutil.Process(driver.pid)
    family = {process.pid for process in [parent, *parent.children(recursive=True)]}
    sockets = [each for each in psutil.net_connections() if each.pid in family]
    assert sockets
    assert all(is_loopback(each.laddr.ip) for each in sockets), sockets


def stored_features(lexicon, games, turns):
    """What the stream would give for each game's row and turn."""
    picks = Picks(*np.array(turns).T.copy())
    return turn_features(lexicon, [(Turns(lexicon.tiles, games), picks)])
