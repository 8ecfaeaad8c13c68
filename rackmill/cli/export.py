"""The `export` subcommand. The output's extension decides what is exported."""

from typing import Any

import click

import rackmill
from engine.errors import RackmillError
from engine.options import declared, flag_of
from rackmill.cli.flags import Result, flags, games_flags, prints_result
from rackmill.options import ExportGamesOptions, ExportOptions
from rackmill.scrabble.options import VectorOptions


@click.command()
@click.argument("source", metavar="RUN|NET|DATASET|LABELS")
@flags(ExportOptions, "out", "uint8", "triton")
@games_flags(ExportGamesOptions)
@flags(VectorOptions)
@prints_result
def export(source: str, out: str, uint8: bool, triton: str | None, **for_games: Any) -> Result:
    """Write a net, games or sim labels for other programs.

    \b
    NAME.onnx, NAME.pt2   a run's net, or a checkpoint's
    NAME.rmnet, NAME.onnx a native net: a run's, a file's or starter
    NAME.json             a native net's test vectors, in --lexicon
    NAME.csv[.gz|.zst]    a dataset's games, as Macondo's turn log
    NAME.pgn[.gz|.zst]    the same, for chess
    NAME.jsonl[.gz|.zst]  sim labels
    """
    from rackmill.api.exporting import export_records
    from rackmill.api.nets import names_a_net
    from rackmill.problems import NET_SUFFIXES
    from trainer.checkpoints import has_checkpoint

    for_vectors = {each.name: for_games.pop(each.name) for each in declared(VectorOptions)}
    is_net = has_checkpoint(source) or names_a_net(source)
    is_vectors = is_net and out.endswith(".json") and not (uint8 or triton)
    if not is_vectors and (added := [name for name, value in for_vectors.items() if value]):
        raise RackmillError(f"{flag_of(added[0])} is for a net's test vectors; leave it out")
    if not (out.endswith(NET_SUFFIXES) or is_net or uint8 or triton):
        count, noun = export_records(ExportGamesOptions(source, out), for_games)
        return {"path": out, noun: count}, f"{out} holds {count:,} {noun}"
    if added := [name for name, value in for_games.items() if value]:
        raise RackmillError(f"{flag_of(added[0])} is for games, and not for a net; leave it out")
    if is_vectors:
        count = rackmill.export_vectors(source, out, **for_vectors)
        return {"path": out, "vectors": count}, f"{out} holds {count:,} test vectors"
    model = rackmill.export(source, out, uint8=uint8, triton=triton)
    step = "" if model.step is None else f"step {model.step:,}, "
    lines = [f"{model.path}: {step}within {model.largest_difference:.1g} of the net"]
    if model.triton_path:
        lines.append(f"{model.triton_path}: the same, for Triton")
    return model, "\n".join(lines)
