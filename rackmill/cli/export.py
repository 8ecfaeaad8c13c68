"""The `export` subcommand. The output's extension decides what is exported."""

from typing import Any

import click

import rackmill
from engine.errors import RackmillError
from engine.options import flag_of
from rackmill.cli.flags import Result, flags, games_flags, prints_result
from rackmill.options import ExportGamesOptions, ExportOptions


@click.command()
@click.argument("source", metavar="RUN|DATASET|LABELS")
@flags(ExportOptions, "out", "uint8", "triton")
@games_flags(ExportGamesOptions)
@prints_result
def export(source: str, out: str, uint8: bool, triton: str | None, **for_games: Any) -> Result:
    """Write a net, games or sim labels for other programs.

    \b
    NAME.onnx, NAME.pt2   a run's net, or a checkpoint's
    NAME.rmnet            the same, for a native net
    NAME.csv[.gz|.zst]    a dataset's games, as Macondo's turn log
    NAME.pgn[.gz|.zst]    the same, for chess
    NAME.jsonl[.gz|.zst]  sim labels
    """
    from rackmill.api.exporting import export_records
    from rackmill.problems import NET_SUFFIXES
    from trainer.checkpoints import has_checkpoint

    if not (out.endswith(NET_SUFFIXES) or has_checkpoint(source) or uint8 or triton):
        count, noun = export_records(ExportGamesOptions(source, out), for_games)
        return {"path": out, noun: count}, f"{out} holds {count:,} {noun}"
    if added := [name for name, value in for_games.items() if value]:
        raise RackmillError(f"{flag_of(added[0])} is for games, and not for a net; leave it out")
    model = rackmill.export(source, out, uint8=uint8, triton=triton)
    lines = [f"{model.path}: step {model.step:,}, within {model.largest_difference:.1g} of torch"]
    if model.triton_path:
        lines.append(f"{model.triton_path}: the same, for Triton")
    return model, "\n".join(lines)
