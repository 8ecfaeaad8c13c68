"""Takes the figures that need a GPU, in order of worth. It needs neither Ray nor a network.

Each part takes under nine minutes, and adds each result to OUT/figures.jsonl as soon as it has it.
"""

import json
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

import rackmill
from benchmarks import gpu
from cluster.placement import usable_cores
from rackmill.api.summary import dataset_info

Figures = Iterator[dict[str, Any]]

_PART_HOURS = 8.5 / 60


@dataclass(frozen=True)
class Bench:
    lexicon: str
    work: Path
    rehearse: bool

    def size(self, full: Any, small: Any) -> Any:
        return small if self.rehearse else full

    def games(self) -> Path:
        count = self.size(200_000, 400)
        options: dict[str, Any] = {"endgame_plies": 0, "seed": 1, "local": True}
        return Path(
            rackmill.generate(self.work / "games", count, lexicon=self.lexicon, **options).path
        )

    def net(self) -> Path:
        """Weights do not matter to speed, so a part that is run alone trains for a few steps."""
        if not (self.work / "run/checkpoints").exists():
            gpu.training_rows(self.games(), self.work / "run", self.size("base", "tiny"), steps=21)
        if not (file := self.work / "run/net.pt2").exists():
            rackmill.export(self.work / "run", file)
        return file


def doctor(bench: Bench) -> Figures:
    yield from map(asdict, rackmill.doctor(lexicon=bench.lexicon, local=True).checks)


def rates(bench: Bench) -> Figures:
    shutil.rmtree(run := bench.work / "run", ignore_errors=True)
    preset = bench.size("base", "tiny")
    rate, wait = gpu.training_rows(bench.games(), run, preset, steps=bench.size(400, 21))
    yield {"preset": preset, "training_rows_a_second": rate, "data_wait": wait}
    rate = gpu.inference_rows(bench.games(), bench.net(), batches=bench.size(200, 1))
    yield {"preset": preset, "inference_rows_a_second": rate}


def selfplay(bench: Bench) -> Figures:
    """The first job fills torch's cache of compiled kernels."""
    player = f"net:{bench.net()},top={bench.size(16, 2)}"
    options: dict[str, Any] = {"lexicon": bench.lexicon, "local": True}
    for games in bench.size((256, 20_000), (2, 4)):
        with tempfile.TemporaryDirectory() as out:
            started = time.perf_counter()
            with suppress(rackmill.TimeLimitError):
                rackmill.generate(out, games, player=player, max_hours=_PART_HOURS / 3, **options)
            played = dataset_info(out).games
            yield {"games": played, "games_a_second": played / (time.perf_counter() - started)}


def speedrun(bench: Bench) -> Figures:
    """The recipe is longer than a part, so it is listed twice, and the second time resumes it."""
    small = {"gen.games": 400, "gen.head_start": 200, "train.preset": "tiny", "train.steps": 2}
    changes = bench.size({}, small | {"match.pairs": 2, "match.top": 2})
    started, found = time.perf_counter(), {}
    with suppress(rackmill.TimeLimitError):
        options: dict[str, Any] = {
            "lexicon": bench.lexicon,
            "local": True,
            "max_hours": _PART_HOURS - 1 / 60,
        }
        result = rackmill.run("speedrun", bench.work / "speedrun", changes=changes, **options)
        found = asdict(result.nets[0].against["hasty"])
    yield {"seconds": time.perf_counter() - started, "finished": bool(found), **found}


def scaling(bench: Bench) -> Figures:
    for cores in (n for n in (1, 2, 4, 8, 16) if n <= usable_cores()):
        games, started = cores * bench.size(10_000, 100), time.perf_counter()
        with tempfile.TemporaryDirectory() as out:
            rackmill.generate(
                out, games, lexicon=bench.lexicon, shard_games=250, workers=cores, local=True
            )
        yield {"cores": cores, "games_a_second": games / (time.perf_counter() - started)}


PARTS: dict[str, Callable[[Bench], Figures]] = {
    part.__name__: part for part in (doctor, rates, selfplay, speedrun, scaling)
}
_USUAL = ("doctor", "rates", "selfplay", "speedrun", "speedrun", "scaling")


def measure(name: str, bench: Bench, file: Path) -> bool:
    def note(figures: dict[str, Any]) -> bool:
        line = json.dumps(
            {"part": name, "gpu": gpu.gpu_name(), "rehearsal": bench.rehearse, **figures}
        )
        with file.open("a") as results:
            print(line, file=results)
        click.echo(line)
        return bool(figures.get("ok", True))

    try:
        passed = [note(figures) for figures in PARTS[name](bench)]
    except Exception:  # the later parts may still work, and the GPU is paid for
        return note({"ok": False, "error": traceback.format_exc()})
    return all(passed)


def _run_part(name: str, bench: Bench, out: Path) -> None:
    sys.exit(not measure(name, bench, out / "figures.jsonl"))


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--lexicon", default="builtin")
@click.option("--out", type=Path, default="build/gpu-figures", help="Where figures.jsonl goes.")
@click.option(
    "--work", type=Path, default="build/gpu-figures/work", help="Where games and nets go."
)
@click.option("--rehearse", is_flag=True, help="Run everything small, to try it on a CPU.")
def main(parts: tuple[str, ...], lexicon: str, out: Path, work: Path, rehearse: bool) -> None:
    import torch

    # Counting does not start CUDA, which the parts' processes could not inherit.
    if not (rehearse or torch.cuda.device_count()):
        raise click.UsageError("there is no GPU; add --rehearse to try the parts on the CPU")
    out.mkdir(parents=True, exist_ok=True)
    bench = Bench(lexicon, work / ("small" if rehearse else "full"), rehearse)
    statuses = []
    for name in parts or _USUAL:
        # After some faults, CUDA fails for as long as its process lives.
        process = get_context("fork").Process(target=_run_part, args=(name, bench, out))
        process.start()
        process.join()
        statuses.append(process.exitcode)
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
