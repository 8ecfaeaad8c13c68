"""What a sim label costs, and the win points that its best move gives up against a longer run.

The longer run has ten times the deals for each candidate. Its results for NWL18 are kept beside
this file; for any other file that --reference names, they are worked out and added.
"""

import json
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import click

from engine.arena import PlaySettings, play_games
from engine.cgp import format_cgp, parse_cgp
from engine.lexicon import Lexicon
from engine.lexicon_files import load_lexicon
from engine.phases import PHASES, phase_of
from engine.position import RACK_SIZE, Position
from engine.replay import Turns
from engine.sim import SimSettings, Simulator
from engine.wins import WinTable
from labelers.turns import draw_turns

NWL18_REFERENCE = Path(__file__).with_name("sim-reference-NWL18.jsonl")
_POSITIONS_A_PHASE = 15
_EFFORT = 10


def drawn_positions(lexicon: Lexicon, seed: int) -> Iterator[Position]:
    """One eligible turn from each default game, uniformly, as `rackmill sim` takes them."""
    for first in count(0, 100):
        games = play_games(lexicon, PlaySettings.hasty(seed), first, 100)
        games = games.append_column("game_id", [range(first, first + 100)])
        turns = Turns(lexicon.tiles, games)
        for game, turn in zip(*draw_turns(games, turns), strict=True):
            yield turns.situation(game, turn).position


def seconds_a_label(lexicon: Lexicon, positions: int) -> float:
    simulator = Simulator(lexicon, WinTable.load())
    chosen = list(islice(drawn_positions(lexicon, seed=1), positions))
    started = time.process_time()
    for seed, position in enumerate(chosen):
        simulator.run(position, SimSettings(), seed)
    return (time.process_time() - started) / positions


def _undecided_positions(lexicon: Lexicon, simulator: Simulator) -> Iterator[Position]:
    wanted = Counter(dict.fromkeys(PHASES.keys() - {"endgame"}, _POSITIONS_A_PHASE))
    glance = SimSettings(plies=2, candidates=3, iterations=100)
    for position in drawn_positions(lexicon, seed=2):
        phase = phase_of(position.bag + RACK_SIZE)
        if wanted[phase] and 0.25 <= simulator.run(position, glance, 0)[0].win <= 0.75:
            wanted[phase] -= 1
            yield position
        if not wanted.total():
            return


def long_runs(lexicon: Lexicon, simulator: Simulator, file: Path) -> list[dict[str, Any]]:
    lines = file.read_text().splitlines() if file.exists() else []
    if len(lines) < 4 * _POSITIONS_A_PHASE:
        for position in islice(_undecided_positions(lexicon, simulator), len(lines), None):
            moves = simulator.run(position, SimSettings(), seed=2**32 + len(lines), effort=_EFFORT)
            cgp = format_cgp(SimSettings().as_seen(position), lexicon.tiles, lexicon.name)
            listed = {m.move.text: [round(m.win, 5), m.iterations] for m in moves}
            lines.append(json.dumps({"cgp": cgp, "win_and_iterations": listed}))
            file.write_text("\n".join([*lines, ""]))
    return list(map(json.loads, lines))


def points_given_up(lexicon: Lexicon, file: Path, seed: int) -> dict[str, list[float]]:
    simulator = Simulator(lexicon, WinTable.load())
    by_phase: dict[str, list[float]] = {}
    for index, run in enumerate(long_runs(lexicon, simulator, file)):
        position = parse_cgp(run["cgp"], lexicon.tiles)
        wins = {move: win for move, (win, _) in run["win_and_iterations"].items()}
        chosen = simulator.run(position, SimSettings(), 1000 * seed + index)[0].move.text
        lost = 100 * (max(wins.values()) - wins[chosen])
        by_phase.setdefault(phase_of(position.bag + RACK_SIZE), []).append(lost)
    return by_phase


@click.command(help=__doc__)
@click.option("--lexicon", required=True)
@click.option("--reference", type=Path, default=NWL18_REFERENCE)
@click.option("--positions", default=60, help="For the cost.")
@click.option("--seed", default=0)
def main(lexicon: str, reference: Path, positions: int, seed: int) -> None:
    words = load_lexicon(lexicon)
    by_phase = points_given_up(words, reference, seed)
    by_phase["all"] = [lost for each in by_phase.values() for lost in each]
    for phase, lost in by_phase.items():
        error = statistics.stdev(lost) / len(lost) ** 0.5
        click.echo(f"{phase:<8} gives up {statistics.mean(lost):.3f} win points (SE {error:.3f})")
    click.echo(f"{seconds_a_label(words, positions):.2f} CPU-seconds a label")


if __name__ == "__main__":
    main()
