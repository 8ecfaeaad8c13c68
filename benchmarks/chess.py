"""Chess on one core: importing beside python-chess, memory, the stream, and a UCI move."""

import io
import statistics
import sys
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

import chess.engine
import chess.pgn
import click
import pyarrow as pa

import rackmill
from benchmarks.scale import report_with_peak
from schemas.dataset import Dataset
from trainer.chess.rows import PlyRowBuilder

_ORACLE_GAMES, _BATCH_ROWS, _UCI_MOVES = 3000, 1024, 300


def _import_rate(pgn: Path, scratch: str) -> float:
    with tempfile.TemporaryDirectory(dir=scratch) as out:
        started = time.process_time()
        games = rackmill.import_games(pgn, out, workers=1, local=True).games
        return games / (time.process_time() - started)


def _oracle_rate(pgn: Path) -> float:
    with io.TextIOWrapper(pa.input_stream(pgn), "utf-8") as text:
        started = time.process_time()
        games = sum(
            1 for _ in islice(iter(partial(chess.pgn.read_game, text), None), _ORACLE_GAMES)
        )
        return games / (time.process_time() - started)


def _stream_rate(dataset: Dataset, with_facts: bool) -> float:
    builder, rows, started = PlyRowBuilder(with_facts, is_ragged=with_facts), 0, time.process_time()
    for shard in dataset.shards():
        plies = builder.training_rows(dataset, shard, seed=1, draw=0)
        for first in range(0, len(plies), _BATCH_ROWS):
            rows += len(builder.collate([plies[first : first + _BATCH_ROWS]]))
    return rows / (time.process_time() - started)


def _uci_milliseconds() -> list[float]:
    times, board = [], chess.Board()
    with chess.engine.SimpleEngine.popen_uci([sys.executable, "-m", "rackmill", "uci"]) as engine:
        for _ in range(_UCI_MOVES):
            board = chess.Board() if board.is_game_over() else board
            started = time.perf_counter()
            played = engine.play(board, chess.engine.Limit(time=1))
            times.append(1000 * (time.perf_counter() - started))
            board.push(played.move or chess.Move.null())
    return times


def _report(title: str, values: list[float]) -> None:
    low, middle, high = min(values), statistics.median(values), max(values)
    click.echo(f"{title}: {middle:,.1f} ({low:,.1f} to {high:,.1f})")


@click.command(help=__doc__)
@click.argument("pgn", type=Path)
@click.option("--rounds", default=3)
def main(pgn: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        dataset = Dataset(rackmill.import_games(pgn, Path(scratch, "games"), local=True).path)
        pairs = [(_import_rate(pgn, scratch), _oracle_rate(pgn)) for _ in range(rounds)]
        _report("import, games/s", [ours for ours, _ in pairs])
        _report("import, against python-chess", [ours / theirs for ours, theirs in pairs])
        for kind, with_facts in (("transformers", False), ("the move scorer", True)):
            rates = [_stream_rate(dataset, with_facts) for _ in range(rounds)]
            _report(f"stream for {kind}, rows/s", rates)
        _report("a UCI move, ms", _uci_milliseconds())
        for copies in (1, 10):
            (joined := Path(scratch, pgn.name)).write_bytes(pgn.read_bytes() * copies)
            report_with_peak(f"import of {copies} x", partial(_import_rate, joined, scratch))


if __name__ == "__main__":
    main()
