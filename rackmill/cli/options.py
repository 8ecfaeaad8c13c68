"""Options that several subcommands share."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

from rackmill.counts import parse_count

Command = TypeVar("Command", bound=Callable[..., Any])


def count_option(name: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(name, type=lambda text: parse_count(str(text)), metavar="N", **settings)


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def lexicon_options(command: Command) -> Command:
    return _together(
        click.option("--lexicon", metavar="FILE", help="A KWG word graph, or 'builtin' (default)."),
        click.option(
            "--leaves", metavar="FILE", help="KLV2 leave values. Default: beside the KWG."
        ),
        click.option("--tiles", metavar="FILE", help="A tile set. Default: English."),
    )(command)


def cluster_options(command: Command) -> Command:
    return _together(
        click.option("--address", metavar="HOST:PORT", help="The Ray cluster to run on."),
        click.option("--local", is_flag=True, help="Run on this machine, without Ray."),
    )(command)


def placement_options(command: Command) -> Command:
    return count_option("--workers", help="Cores to use. Default: all.")(cluster_options(command))


def any_lexicon_option(command: Command) -> Command:
    help_text = "Allow a net that was trained with other words, leaves or tiles."
    return click.option("--any-lexicon", is_flag=True, help=help_text)(command)


def net_options(command: Command) -> Command:
    help_text = "Actors that run the nets for all workers. Default: one on each GPU."
    return any_lexicon_option(
        click.option("--evaluators", type=int, metavar="N", help=help_text)(command)
    )


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def echo_json(value: object) -> None:
    click.echo(json.dumps(value, ensure_ascii=False))
