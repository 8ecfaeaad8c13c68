"""The speed and peak memory of an import and of the stream, on a dataset and on a tenth of it."""

import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import click

import rackmill
from benchmarks.rates import stream_rows
from rackmill.api.summary import dataset_info


def _import_rate(log: Path, out: Path, assets: Path) -> float:
    files = {
        role: next(assets.glob(f"*.{suffix}"))
        for role, suffix in (("lexicon", "kwg"), ("tiles", "csv"))
    }
    started = time.process_time()
    made = rackmill.import_games(
        log, out, lexicon=files["lexicon"], tiles=files["tiles"], shard_games=1000
    )
    return made.games / (time.process_time() - started)


def _with_peak(work: Callable[[], float]) -> tuple[float, float]:
    """Returns `work()` and the peak memory in MB. `ru_maxrss` would include the parent's peak."""
    rate, status = work(), Path("/proc/self/status").read_text()
    return rate, int(status.partition("VmHWM:")[2].split()[0]) / 1024


def report_with_peak(title: str, work: Callable[[], float]) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        rate, peak = pool.submit(_with_peak, work).result()
    click.echo(f"{title}: {rate:,.0f} a CPU-second, peak {peak:,.0f} MB")


@click.command(help=__doc__)
@click.argument("dataset", type=Path)
def main(dataset: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tenth = Path(shutil.copytree(dataset, Path(scratch, "tenth")))
        shards = sorted(tenth.glob("games/*.parquet"))
        for shard in shards[len(shards) // 10 :]:
            shard.unlink()
        for source in (tenth, dataset):
            games = dataset_info(source).games
            log, out = Path(scratch, f"{games}.csv.zst"), Path(scratch, str(games))
            rackmill.export_games(source, log)
            report_with_peak(
                f"import of {games:,} games", partial(_import_rate, log, out, source / "assets")
            )
            report_with_peak(f"stream of {games:,} games", partial(stream_rows, source, 380_000))


if __name__ == "__main__":
    main()
