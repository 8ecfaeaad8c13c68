"""The win points that a sim label's best move gives up against a longer run.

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

from engine.scrabble.arena import PlaySettings, play_games
from engine.scrabble.notation.cgp import format_cgp, parse_cgp
from engine.scrabble.phases import PHASES
from engine.scrabble.position import RACK_SIZE, Situation
from engine.scrabble.replay import Turns, draw_turns
from engine.scrabble.sim import SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon import Lexicon
from engine.scrabble.words.lexicon_files import load_lexicon

NWL18_REFERENCE = Path(__file__).with_name("sim-reference-NWL18.jsonl")
_POSITIONS_A_PHASE = 15
_EFFORT = 10


def phase_of(unseen: int) -> str:
    return next(name for name, counts in PHASES.items() if unseen in counts)


def drawn_situations(lexicon: Lexicon, seed: int) -> Iterator[Situation]:
    """Yields one eligible turn from each default game, drawn uniformly as `rackmill sim` does."""
    for first in count(0, 100):
        games = play_games(lexicon, PlaySettings.hasty(seed), first, 100)
        games = games.append_column("game_id", [range(first, first + 100)])
        turns = Turns(lexicon.tiles, games)
        for game, turn in zip(*draw_turns(turns, games["game_id"]), strict=True):
            yield turns.situation(game, turn)


def seconds_a_label(lexicon: Lexicon, positions: int) -> float:
    simulator = Simulator(lexicon, WinTable.load())
    chosen = list(islice(drawn_situations(lexicon, seed=1), positions))
    started = time.process_time()
    for seed, situation in enumerate(chosen):
        simulator.run(situation, SimSettings(opponent_racks="uniform"), seed)
    return (time.process_time() - started) / positions


def _is_undecided(run: dict[str, Any]) -> bool:
    return bool(0.2 <= max(win for win, _ in run["win_and_iterations"].values()) <= 0.8)


def long_runs(lexicon: Lexicon, simulator: Simulator, file: Path) -> list[dict[str, Any]]:
    """Returns long runs of each phase's first undecided positions, screened by a short sim."""
    lines = file.read_text().splitlines() if file.exists() else []
    kept, runs = {run["cgp"]: run for run in map(json.loads, lines)}, []
    wanted = Counter(dict.fromkeys(PHASES.keys() - {"endgame"}, _POSITIONS_A_PHASE))
    glance, situations = (
        SimSettings(plies=2, candidates=3, iterations=100),
        drawn_situations(lexicon, seed=2),
    )
    while wanted.total():
        position = next(situations).position
        phase = phase_of(position.bag + RACK_SIZE)
        if not (
            wanted[phase] and 0.25 <= simulator.run(Situation(position), glance, 0)[0].win <= 0.75
        ):
            continue
        cgp = format_cgp(glance.as_seen(position), lexicon.tiles, lexicon.name)
        if cgp not in kept:
            moves = simulator.run(
                Situation(position), SimSettings(), seed=2**32 + len(kept), effort=_EFFORT
            )
            listed = {m.move.text: [round(m.win, 5), m.iterations] for m in moves}
            kept[cgp] = {"cgp": cgp, "win_and_iterations": listed}
            file.write_text("".join(f"{json.dumps(run)}\n" for run in kept.values()))
        if _is_undecided(kept[cgp]):
            wanted[phase] -= 1
            runs.append(kept[cgp])
    return runs


def points_given_up(lexicon: Lexicon, file: Path, seed: int) -> dict[str, list[float]]:
    simulator = Simulator(lexicon, WinTable.load())
    by_phase: dict[str, list[float]] = {}
    for index, run in enumerate(long_runs(lexicon, simulator, file)):
        position = parse_cgp(run["cgp"], lexicon.tiles)
        wins = {move: win for move, (win, _) in run["win_and_iterations"].items()}
        chosen = simulator.run(Situation(position), SimSettings(), 1000 * seed + index)[0].move.text
        lost = 100 * (max(wins.values()) - wins[chosen])
        by_phase.setdefault(phase_of(position.bag + RACK_SIZE), []).append(lost)
    return by_phase


@click.command(help=__doc__)
@click.option("--lexicon", required=True)
@click.option("--reference", type=Path, default=NWL18_REFERENCE)
@click.option("--seed", default=0)
def main(lexicon: str, reference: Path, seed: int) -> None:
    words = load_lexicon(lexicon)
    by_phase = points_given_up(words, reference, seed)
    by_phase["all"] = [lost for each in by_phase.values() for lost in each]
    for phase, lost in by_phase.items():
        error = statistics.stdev(lost) / len(lost) ** 0.5
        click.echo(f"{phase:<8} gives up {statistics.mean(lost):.3f} win points (SE {error:.3f})")


if __name__ == "__main__":
    main()
