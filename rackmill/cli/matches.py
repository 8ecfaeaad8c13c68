"""The `match`, `tournament`, `grade` and `serve` subcommands."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import click

import rackmill
from engine.errors import RackmillError
from engine.files import read_file
from engine.input_limits import NET
from rackmill.cli.flags import Result, count_option, flags, prints_result, single_option
from rackmill.options import GradeOptions, MatchOptions, TournamentOptions
from rackmill.printing import aligned, columns, cpu_times
from schemas.limits import TRITON_MAX_BATCH


@click.command()
@flags(MatchOptions)
@prints_result
def match(**options: Any) -> Result:
    """Play game pairs between two players.

    For Scrabble they are hasty, softmax, sim, best, net:MODEL, python:FILE:NAME or magpie:PROGRAM.
    For chess they are random, person:elo=N, net:MODEL or uci:PROGRAM.
    """
    from rackmill.api.match_results import adjusted_figures
    from workers.match_statistics import Score

    result = rackmill.match(progress=True, **options)
    names = options["player"] or result.names[0], options["opponent"] or result.names[1]
    lines = {
        "win rate": str(Score(result.pairs, result.win_rate, result.ci95)),
        **adjusted_figures(result),
        "pairs": f"{result.pairs:,}: {result.swept:,} swept, {result.lost:,} lost",
        **result.figures(),
        "CPU a move": cpu_times(*result.cpu_seconds_a_move),
        "verdict": result.verdict,
    }
    return result, f"{' against '.join(names)}\n{aligned(lines, width=11)}"


@click.command()
@flags(TournamentOptions, like=MatchOptions)
@prints_result
def tournament(**options: Any) -> Result:
    """Play a match between every two players, on the same bags, and rate them.

    The players are those of `match`. To add one, repeat the command with it.
    """
    from rackmill.api.standings import cross_table, ratings_table

    result = rackmill.tournament(progress=True, **options)
    return result, f"{columns(ratings_table(result))}\n\n{columns(cross_table(result))}"


@click.command()
@flags(GradeOptions)
@prints_result
def grade(player: tuple[str, ...], **options: Any) -> Result:
    """Compare players' moves with a sim's, by phase, or in chess with people's, by rating.

    Each player is also compared with those named before it, on the same positions.
    """
    from rackmill.grades import grades_text

    if len(player) == 1:
        grades = rackmill.grade(*player, progress=True, **options)
        return grades, grades_text({player[0]: grades})
    by_player = rackmill.grade(player, progress=True, **options)
    return by_player, grades_text(by_player)


@click.command()
@click.argument("model", type=Path)
@click.argument("server_options", nargs=-1, metavar="[-- TRITON OPTIONS]")
@single_option("--out", type=Path, required=True, metavar="FOLDER", help="The model repository.")
@single_option(
    "--backend", type=click.Choice(["onnxruntime", "tensorrt", "python"]), default="onnxruntime"
)
@count_option("--max-batch", default=str(TRITON_MAX_BATCH), help=f"Default: {TRITON_MAX_BATCH}.")
@single_option("--host", default="127.0.0.1", help="The address to listen on. Default: loopback.")
@single_option("--port", type=click.IntRange(1, 65535), default=8001, help="Default: 8001.")
def serve(
    model: Path,
    server_options: tuple[str, ...],
    out: Path,
    backend: str,
    max_batch: int,
    host: str,
    port: int,
) -> None:
    """Serve an ONNX model with Triton, or print the container command if it is not installed."""
    from rackmill.api.serving import lay_out
    from schemas.scrabble.model import TRANSFORMER
    from workers.nets.onnx_model import OnnxModel

    opened = OnnxModel.from_bytes(model.name, read_file(model, NET), TRANSFORMER)
    repository = lay_out(opened, out, backend, max_batch)
    click.echo(f"serve: the player is net:triton://{host}:{port}/{repository.name}", err=True)
    if not shutil.which("tritonserver"):
        click.echo("serve: there is no tritonserver on PATH, so start one with:", err=True)
        click.echo(" && ".join(repository.container_commands(host, port, server_options)))
        return
    if repository.needs_engine:
        try:
            subprocess.run(repository.engine_command(), check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise RackmillError(f"cannot build the TensorRT engine: {error}") from None
    os.execvp("tritonserver", [*repository.server_command(host, port), *server_options])
