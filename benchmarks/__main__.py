"""Measures the headline figures and prints them as a table, with what they project to.

Every contestant runs once a round, so that a machine whose speed drifts treats them alike. Ratios
are taken within a round.
"""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import click

import rackmill
from benchmarks import gpu, rates
from benchmarks.magpie import MagpieRates
from benchmarks.sim_quality import drawn_situations, seconds_a_label
from cluster.placement import usable_cores
from engine.scrabble.notation.cgp import format_cgp
from engine.scrabble.sim import SimSettings
from engine.scrabble.words.lexicon_files import load_lexicon
from rackmill.api.summary import dataset_info

Figures = dict[str, list[float]]  # each figure's values, one per round

_ROLLOUTS = SimSettings(plies=5, candidates=5, iterations=200, drops_moves=False)
_NODE_CORES, _NODE_GPUS = 192, 8
_GAMES, _LABELS, _PASSES = 54e6, 1.26e6, 6

# Each row holds a figure's name, title, decimal places, required value and aim.
_TABLE = [
    ("static / magpie", "static self-play, against MAGPIE", 2, "2x", "4x"),
    ("gen / magpie", "default `gen`, against MAGPIE's static play", 2, "1x", "2.5x"),
    ("plies / magpie plies", "rollout plies, against MAGPIE", 2, "2x", "4x"),
    ("label", "CPU-seconds for a 5-ply label of 50 candidates", 2, "4", "2"),
    ("candidates", "top 16 with features, positions/s", 0, "5,000", "10,000"),
    (
        "net / static",
        "native net at top 16 against `hasty`, against static play",
        2,
        "0.17x",
        "0.33x",
    ),
    ("stream", "stream, rows/s", 0, "50,000", "100,000"),
    ("bytes", "bytes a game", 0, "220", "150"),
    ("training", "8 x 192 training on one GPU, rows/s", 0, "30,000", "45,000"),
    ("inference", "8 x 192 inference on one GPU, rows/s", 0, "100,000", "150,000"),
    ("16 cores / gen", "16 cores against one", 2, "14x", "15.5x"),
    ("2 cores / gen", "2 cores against one", 2, "", ""),
    ("data wait", "training's wait for data, %", 1, "", ""),
    ("static", "static self-play, games/s", 0, "", ""),
    ("net", "native net at top 16 against `hasty`, games/s", 0, "", ""),
    ("gen", "default `gen`, games/s", 0, "", ""),
    ("magpie", "MAGPIE's static play, games/s", 0, "", ""),
    ("plies", "rollout plies/s", 0, "", ""),
    ("magpie plies", "MAGPIE's rollout plies/s", 0, "", ""),
]


def _measure(lexicon: str, magpie: Path | None, dataset: Path, games: int, rounds: int) -> Figures:
    words, made = load_lexicon(lexicon), dataset_info(dataset)
    drawn = (situation.position for situation in drawn_situations(words, seed=3))
    early = list(islice((position for position in drawn if position.bag > 42), 8))
    peer = MagpieRates(magpie, words) if magpie else None

    def gen_on(cores: int) -> Callable[[], float]:
        # Small shards, so that a short run does not end on one busy worker.
        options = "--workers", str(cores), "--shard-games", "250"
        return partial(rates.gen_games, lexicon, 2 * games * cores, *options)

    cgps = [format_cgp(_ROLLOUTS.as_seen(position), words.tiles) for position in early]
    depth = _ROLLOUTS.plies, _ROLLOUTS.candidates, _ROLLOUTS.iterations
    contestants: dict[str, Callable[[], float] | None] = {
        "static": partial(rates.static_games, words, games),
        "net": partial(rates.native_net_games, words, games // 2),
        "magpie": partial(peer.games_a_second, games // 2) if peer else None,
        "gen": gen_on(1),
        **{f"{cores} cores": gen_on(cores) for cores in (2, 16) if cores <= usable_cores()},
        "plies": partial(rates.rollout_plies, words, early, _ROLLOUTS),
        "magpie plies": partial(peer.plies_a_second, cgps, *depth) if peer else None,
        "candidates": partial(rates.candidate_positions, words, games // 2),
        "stream": partial(rates.stream_rows, dataset, 5 * made.games),
    }
    figures: Figures = {name: [] for name, contestant in contestants.items() if contestant}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            if contestant:
                figures[name].append(contestant())
    for name, *_ in _TABLE:
        above, _, below = name.partition(" / ")
        if above in figures and below in figures:
            figures[name] = [a / b for a, b in zip(figures[above], figures[below], strict=True)]
    figures |= {"label": [seconds_a_label(words, 60)], "bytes": [made.bytes / made.games]}
    if gpu.gpu_name():
        with tempfile.TemporaryDirectory() as run:
            rate, wait = gpu.training_rows(dataset, Path(run), "base", steps=400)
            net = Path(rackmill.export(run, f"{run}/net.pt2").path)
            inference = gpu.inference_rows(dataset, net, batches=200)
        figures |= {"training": [rate], "data wait": [100 * wait], "inference": [inference]}
    return figures


def _table(figures: Figures) -> Iterator[str]:
    yield "| Work | Median | Range | Must reach | Aim |\n|---|---|---|---|---|"
    for name, title, digits, must, aim in _TABLE:
        middle, spread = "not measured", ""
        if values := figures.get(name):
            middle = f"{statistics.median(values):,.{digits}f}" + ("x" if " / " in name else "")
            spread = (
                f"{min(values):,.{digits}f} to {max(values):,.{digits}f}" if len(values) > 1 else ""
            )
        if values or must:
            yield f"| {title} | {middle} | {spread} | {must} | {aim} |"


def _projections(figures: Figures, cpu_price: float, gpu_price: float) -> Iterator[str]:
    median = {name: statistics.median(values) for name, values in figures.items()}
    rows = _PASSES * _GAMES * 19 / 20
    jobs = {
        "54M games on 192 cores": (_GAMES / median["gen"] / _NODE_CORES, cpu_price),
        "1.26M sim labels on 192 cores": (_LABELS * median["label"] / _NODE_CORES, cpu_price),
    }
    if "training" in median:
        jobs["six passes on 8 GPUs"] = rows / median["training"] / _NODE_GPUS, gpu_price
    yield "| Projection | Hours | Cost |\n|---|---|---|"
    for title, (seconds, price) in jobs.items():
        yield f"| {title} | {seconds / 3600:.2f} | ${price * seconds / 3600:.2f} |"


@click.command(help=__doc__)
@click.option("--lexicon", default="builtin")
@click.option("--magpie", type=click.Path(exists=True, path_type=Path), help="A built checkout.")
@click.option("--dataset", type=Path, default="build/benchmark-games", help="Made if absent.")
@click.option("--games", default=2000, help="For each core, in each round.")
@click.option("--rounds", default=5)
@click.option("--cpu-price", default=4.0, help="Of 192 cores for an hour.")
@click.option("--gpu-price", default=60.0, help="Of 8 GPUs for an hour.")
def main(
    lexicon: str,
    magpie: Path | None,
    dataset: Path,
    games: int,
    rounds: int,
    cpu_price: float,
    gpu_price: float,
) -> None:
    rackmill.generate(dataset, 200_000, lexicon=lexicon, local=True, progress=True)
    figures = _measure(lexicon, magpie, dataset, games, rounds)
    click.echo(f"{usable_cores()} cores, {gpu.gpu_name() or 'no GPU'}\n")
    click.echo("\n".join([*_table(figures), "", *_projections(figures, cpu_price, gpu_price)]))


if __name__ == "__main__":
    main()
