"""What each use of a native net costs a sim label, and what it adds to the label's best move.

Every use picks a move in the same undecided positions. The moves are then played to the end of the
game by HastyBot on shared deals, which favours neither the win table nor the net.
"""

import statistics
import time
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import click

from benchmarks.sim_quality import drawn_situations
from engine.scrabble.advisers import Adviser
from engine.scrabble.position import Move, Situation
from engine.scrabble.sim import MAX_PLIES, SimSettings, Simulator
from engine.scrabble.wins import WinTable
from engine.scrabble.words.lexicon_files import load_lexicon
from workers.scrabble.nets import open_net

_USES = (None, "candidates", "judge", "play")
_GLANCE = SimSettings(plies=1, candidates=1, iterations=24)
_TO_THE_END = SimSettings(plies=MAX_PLIES, iterations=1000, drops_moves=False)


@click.command(help=__doc__)
@click.option("--lexicon", required=True)
@click.option("--model", default="starter")
@click.option("--positions", default=500)
@click.option("--plies", default=2)
@click.option("--candidates", default=10)
@click.option("--iterations", default=200)
def main(lexicon: str, model: str, positions: int, **limits: int) -> None:
    words = load_lexicon(lexicon)
    net = open_net(model, words).native
    assert net is not None
    simulator, adviser = Simulator(words, WinTable.load(), net=net), Adviser(words, net)
    plain = SimSettings(limits["plies"], limits["candidates"], limits["iterations"])

    def is_undecided(situation: Situation) -> bool:
        return 0.2 <= simulator.run(situation, _GLANCE, 0)[0].win <= 0.8

    def best_move(situation: Situation, use: str | None, seed: int) -> Move:
        moves = [each.move for each in adviser.candidates(situation, plain.candidates) if use]
        settings = replace(plain, model_use=use)
        return simulator.run(situation, settings, seed, candidates=moves)[0].move

    seconds, gains = defaultdict[str | None, float](float), defaultdict(list)
    situations = islice(filter(is_undecided, drawn_situations(words, seed=3)), positions)
    for seed, situation in enumerate(situations):
        chosen = {}
        for use in _USES:
            started = time.process_time()
            chosen[use] = best_move(situation, use, seed)
            seconds[use] += time.process_time() - started
        wins = dict.fromkeys(chosen.values(), 0.0)
        if len(wins) > 1:
            ends = simulator.run(situation, _TO_THE_END, 2**32 + seed, candidates=[*wins])
            wins = {each.move: each.win for each in ends}
        for use, move in chosen.items():
            gains[use].append(100 * (wins[move] - wins[chosen[None]]))
    for use, gain in gains.items():
        margin = 1.96 * statistics.stdev(gain) / len(gain) ** 0.5
        click.echo(
            f"{use or 'no net':<11}{seconds[use] / positions:.3f} CPU-s a label, "
            f"{statistics.mean(gain):+.2f} +/- {margin:.2f} win points"
        )


if __name__ == "__main__":
    main()
