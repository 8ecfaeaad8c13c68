"""Rackmill's rates for the benchmark table. Each function does its work once and times it."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import rackmill
from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.features import Features, Judgement
from engine.scrabble.players import GEN_TOP, STARTER, HastyPlayer, NetPlayer
from engine.scrabble.position import Position, Situation
from engine.scrabble.sim import SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from workers.scrabble.nets import open_net


def static_games(lexicon: Lexicon, games: int) -> float:
    started = time.perf_counter()
    play_games(lexicon, PlaySettings.hasty(1, opening_plies=0, endgame_plies=0), 0, games)
    return games / (time.perf_counter() - started)


def native_net_games(lexicon: Lexicon, games: int) -> float:
    """Returns games per second of the starter net at top 16 against HastyBot."""
    net = NetPlayer(top=GEN_TOP, net=open_net(STARTER, lexicon, any_lexicon=True).native)
    started = time.perf_counter()
    play_games(lexicon, PlaySettings(1, (net, HastyPlayer()), opening_plies=0), 0, games)
    return games / (time.perf_counter() - started)


def gen_games(lexicon: str, games: int, *options: str) -> float:
    """Returns the rate that `gen` reports, from the first shard sent to the last published."""
    with tempfile.TemporaryDirectory() as folder:
        job = ["gen", "--games", str(games), "--lexicon", lexicon, "--seed", "1", "--out", folder]
        command = [sys.executable, "-m", "rackmill", *job, *options]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"([\d,]+) games/s", log)[-1].replace(",", ""))


def rollout_plies(lexicon: Lexicon, positions: Sequence[Position], settings: SimSettings) -> float:
    simulator, started = Simulator(lexicon, WinTable.load()), time.perf_counter()
    for seed, position in enumerate(positions):
        simulator.run(Situation(position), settings, seed)
    return simulator.workspace.nodes() / (time.perf_counter() - started)


def candidate_positions(lexicon: Lexicon, games: int) -> float:
    """Returns positions per CPU-second of self-play at top 16, with a net that costs nothing."""
    batches = []

    def free(features: Features) -> Judgement:
        batches.append(len(features.scalars))
        return Judgement(*np.zeros((2, len(features.scalars)), np.float32))

    net, started = NetPlayer(top=GEN_TOP), time.process_time()
    play_games(lexicon, PlaySettings(1, (net, net), opening_plies=0), 0, games, [free, free])
    return sum(batches) / GEN_TOP / (time.process_time() - started)


def stream_rows(dataset: Path, rows: int) -> float:
    """Returns rows per CPU-second of the whole process, from Parquet to packed batch."""
    batches = iter(rackmill.Stream(dataset, batch_size=2048, end_step=rows // 2048, threads=1))
    started = time.process_time()
    return sum(map(len, batches)) / (time.process_time() - started)
