"""The `export` subcommand. The name of the output says what is exported."""

import click

import rackmill
from engine.errors import RackmillError
from rackmill.cli.flags import Result, flags, prints_result
from rackmill.options import (
    ExportOptions,
)


@click.command()
@click.argument("source", metavar="RUN|DATASET|LABELS")
@flags(ExportOptions, "out", "uint8", "triton")
@click.option("--gcg", is_flag=True, help="Write the games as GCG files, into the folder --out.")
@prints_result
def export(
    source: str,
    out: str,
    gcg: bool,
    uint8: bool,
    triton: str | None,
) -> Result:
    """Write a net, games or sim labels for other programs.

    \b
    NAME.onnx, NAME.pt2   a run's net, or a checkpoint's
    NAME.rmnet            the same, for a native net
    NAME.csv[.gz|.zst]    a dataset's games, as Macondo's turn log
    NAME.pgn[.gz|.zst]    the same, for chess
    NAME.jsonl[.gz|.zst]  sim labels
    """
    from rackmill.chess.exporting import PGN_SUFFIXES
    from rackmill.registry import NET_SUFFIXES
    from rackmill.scrabble.exporting import JSON_SUFFIXES, LOG_SUFFIXES

    if not gcg and out.endswith(NET_SUFFIXES):
        model = rackmill.export(source, out, uint8=uint8, triton=triton)
        text = f"{model.path}: step {model.step:,}, within {model.largest_difference:.1g} of torch"
        return model, text + f"\n{model.triton_path}: the same, for Triton" * bool(
            model.triton_path
        )
    if uint8 or triton or not (gcg or out.endswith(LOG_SUFFIXES + JSON_SUFFIXES + PGN_SUFFIXES)):
        raise RackmillError(
            f"a net's name must end in {' or '.join(NET_SUFFIXES)}, a log's in .csv, chess "
            "games' in .pgn and sim labels' in .jsonl, those three perhaps with .gz or .zst; "
            "--uint8 and --triton are for nets"
        )
    if out.endswith(JSON_SUFFIXES) and not gcg:
        noun, count = "positions", rackmill.export_sims(source, out)
    else:
        noun, count = "games", rackmill.export_games(source, out, gcg=gcg)
    return {"path": out, noun: count}, f"{out} holds {count:,} {noun}"
