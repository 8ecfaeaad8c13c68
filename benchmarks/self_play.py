"""Games a second on one core, beside MAGPIE, and on one and two Ray workers.

Every contestant runs once a round, so that a machine whose speed drifts treats them alike.
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from engine.arena import PlaySettings, play_games
from engine.lexicon import Lexicon
from engine.lexicon_files import load_lexicon

STATIC, MAGPIE = "static self-play", "MAGPIE, static, word map"
_SHARDS = "--shard-games", "250"  # so that a short run does not end on one busy worker


def core_rate(lexicon: Lexicon, games: int, opening_plies: int, endgame_plies: int) -> float:
    settings = PlaySettings.hasty(1, opening_plies=opening_plies, endgame_plies=endgame_plies)
    started = time.perf_counter()
    play_games(lexicon, settings, 0, games)
    return games / (time.perf_counter() - started)


def magpie_rate(folder: Path, lexicon: str, games: int) -> float:
    def seconds(count: int) -> float:
        options = ["-lex", lexicon, "-threads", "1", "-wmp", "true"]
        command = ["bin/magpie", "autoplay", "games", str(count), *options]
        started = time.perf_counter()
        output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        if not re.search(rf"Games Played:\s+{count}\b", output.stdout):
            raise click.ClickException(f"MAGPIE played no games: {output.stdout}{output.stderr}")
        return time.perf_counter() - started

    # The short run takes its loading time out of the long one.
    return games / (seconds(games + 1) - seconds(1))


def gen_rate(lexicon: str, games: int, *options: str) -> float:
    """As the command reports it: from the first shard sent to the last one published."""
    with tempfile.TemporaryDirectory() as folder:
        job = ["gen", "--games", str(games), "--lexicon", lexicon, "--seed", "1", "--out", folder]
        command = [sys.executable, "-m", "rackmill", *job, *options]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return float(re.findall(r"([\d,]+) games/s", log)[-1].replace(",", ""))


@click.command(help=__doc__)
@click.option("--lexicon", default="builtin", help="With --magpie, one that it has by that name.")
@click.option("--magpie", type=click.Path(exists=True, path_type=Path), help="A built checkout.")
@click.option("--games", default=5000, help="For each core, in each round.")
@click.option("--rounds", default=3)
def main(lexicon: str, magpie: Path | None, games: int, rounds: int) -> None:
    words = load_lexicon(lexicon)
    core_rate(words, 100, 0, 0)
    contestants: dict[str, Callable[[], float]] = {
        STATIC: partial(core_rate, words, games, 0, 0),
        "with 2-ply endgames": partial(core_rate, words, games, 0, 2),
        "gen, 1 Ray worker": partial(gen_rate, lexicon, 2 * games, "--workers", "1", *_SHARDS),
        "gen, 2 Ray workers": partial(gen_rate, lexicon, 4 * games, "--workers", "2", *_SHARDS),
    }
    if magpie:
        contestants[MAGPIE] = partial(magpie_rate, magpie, words.name, games // 2)
    results = [{name: play() for name, play in contestants.items()} for _ in range(rounds)]

    def report(title: str, figures: list[float], digits: int) -> None:
        middle, low, high = (
            f"{pick(figures):,.{digits}f}" for pick in (statistics.median, min, max)
        )
        click.echo(f"{title:<52}{middle:>8}  ({low} to {high})")

    for name in contestants:
        report(f"{name}, games/s", [rates[name] for rates in results], 0)
    for above, below in [
        (STATIC, MAGPIE),
        ("gen, 1 Ray worker", MAGPIE),
        (STATIC, "with 2-ply endgames"),
        ("gen, 2 Ray workers", "gen, 1 Ray worker"),
    ]:
        if below in contestants:
            report(f"{above} / {below}", [rates[above] / rates[below] for rates in results], 2)


if __name__ == "__main__":
    main()
