"""What the driver costs at the scale of 540M games, with work units that do nothing."""

import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

import rackmill
from cluster.placement import Placement
from cluster.pool import Job
from rackmill.jobs import run_on_shards
from schemas.dataset import Dataset
from schemas.layout import Request, Shard
from schemas.scrabble.games import GAMES

_SHARD_GAMES, _GAMES = 10_000, 540_000_000
_GAMES_A_CORE_SECOND = 1000


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _dispatch(shards: list[Shard]) -> None:
    marks: list[tuple[float, float]] = []

    def note(shard: Shard, _: object) -> None:
        if shard in (shards[len(shards) // 10], shards[-1]):
            marks.append((time.process_time(), _peak_megabytes()))

    job = Job("nothing", lambda: lambda _: None)
    run_on_shards(job, shards, Placement(), progress=False, on_result=note)
    (start, early), (end, late) = marks
    rate = 0.9 * len(shards) / (end - start)
    cores = rate * _SHARD_GAMES / _GAMES_A_CORE_SECOND
    click.echo(f"{rate:,.0f} units a second of the driver's CPU, enough for {cores:,.0f} cores")
    click.echo(f"peak memory {early:.0f} MB after a tenth of the units, {late:.0f} MB after all")


def _fill(dataset: Dataset, shards: list[Shard]) -> None:
    """Fills the dataset with shards that have the right names and notes, but one game each."""
    games = dataset.read_games(GAMES, Shard(0, 0))
    dataset.store.delete(f"games/{Shard(0, 0).file_name}")
    dataset.store.delete("requests/000000.json")
    dataset.layout().ask_for(Request(_GAMES, _SHARD_GAMES))
    for shard in shards:
        data = GAMES.encode(games.rows, games.notes | {"games": list(shard)})
        Path(dataset.location, "games", shard.file_name).write_bytes(data)


@click.command(help=__doc__)
def main() -> None:
    shards = [Shard(first, first + _SHARD_GAMES - 1) for first in range(0, _GAMES, _SHARD_GAMES)]
    _dispatch(shards)
    with tempfile.TemporaryDirectory() as folder:
        rackmill.generate(folder, 1, local=True)
        _fill(Dataset(folder), shards)
        actions: dict[str, Callable[[], object]] = {
            "resuming gen": lambda: rackmill.generate(
                folder, _GAMES, lexicon="builtin", local=True
            ),
            "info": lambda: rackmill.info(folder),
            "opening the stream": lambda: rackmill.Stream(folder, batch_size=2048),
        }
        for title, action in actions.items():
            started = time.perf_counter()
            action()
            click.echo(f"{title}, {len(shards):,} shards: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
