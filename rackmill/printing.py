"""What commands print on standard output."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import click


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, default=asdict))


def aligned(figures: Mapping[str, str | None], width: int = 14) -> str:
    return "\n".join(f"{name:<{width}} {text}" for name, text in figures.items() if text)


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def cpu_times(*seconds: float | None) -> str:
    """Formats each side's time, as in "1.25 ms to not measured"."""
    known = any(each is not None for each in seconds)
    return " to ".join(map(_cpu_time, seconds if known else seconds[:1]))


def _cpu_time(seconds: float | None) -> str:
    if seconds is None:
        return "not measured"
    rounded = float(f"{seconds:.3g}")
    scale, unit = (1, "s") if rounded >= 1 else (1e3, "ms") if rounded >= 1e-3 else (1e6, "us")
    return f"{rounded * scale:g} {unit}"
