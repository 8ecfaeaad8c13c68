"""What commands print on standard output."""

import json
from collections.abc import Mapping
from dataclasses import asdict

import click


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, default=asdict))


def aligned(figures: Mapping[str, str | None], width: int = 14) -> str:
    return "\n".join(f"{name:<{width}} {text}" for name, text in figures.items() if text)
