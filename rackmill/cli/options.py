"""Options that several subcommands share."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

from rackmill.counts import parse_count

Command = TypeVar("Command", bound=Callable[..., Any])


def count_option(name: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(name, type=lambda text: parse_count(str(text)), metavar="N", **settings)


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


tiles_option = click.option(
    "--tiles",
    metavar="NAME|FILE",
    help="A tile set, such as french. Default: the lexicon's, or English.",
)
win_table_option = click.option(
    "--win-table", metavar="FILE", help="Win chances, in Macondo's format. Default: built in."
)
racks_option = click.option(
    "--opponent-racks",
    type=click.Choice(["uniform", "leave"]),
    help="Draw all their tiles (default), or keep those that they kept.",
)

lexicon_options = together(
    click.option(
        "--lexicon",
        metavar="NAME|FILE",
        help="A fetched name, a KWG or a word list. Default: builtin.",
    ),
    click.option("--leaves", metavar="FILE", help="KLV2 leave values. Default: the lexicon's."),
    tiles_option,
)

cluster_options = together(
    click.option("--address", metavar="HOST:PORT", help="The Ray cluster to run on."),
    click.option("--local", is_flag=True, help="Run on this machine, without Ray."),
    click.option("--max-hours", type=float, help="Then stop, keep the work, and exit with 3."),
    click.option(
        "--wait-minutes", type=float, default=20, help="For the cluster to have room. Default: 20."
    ),
)

play_options = together(
    click.option("--player", metavar="SPEC", help="hasty (default), softmax, sim or net:MODEL."),
    click.option("--opponent", metavar="SPEC", help="Default: the same as the player."),
    click.option(
        "--opening-plies", type=float, metavar="MEAN", help="Sampled plies; 0 for none. Default: 2."
    ),
    click.option(
        "--endgame-plies", type=int, metavar="N", help="Search depth; 0 for none. Default: 2."
    ),
)

sim_options = together(
    count_option("--plies", help="Played after the candidate. Default: 5."),
    count_option("--candidates", help="The best moves by static equity. Default: 50."),
    count_option("--iterations", help="The most that a candidate gets. Default: 2000."),
    racks_option,
    click.option("--phase", metavar="NAME", help="Only opening, early, middle or late positions."),
    click.option(
        "--min-unseen", type=int, metavar="N", help="Only with this many unseen tiles or more."
    ),
    click.option("--max-unseen", type=int, metavar="N", help="Only with this many or fewer."),
    click.option("--max-spread", type=int, metavar="N", help="Only with the scores this close."),
    click.option(
        "--held-out", is_flag=True, default=None, help="Only from games kept from training."
    ),
)


def placement_options(command: Command) -> Command:
    workers = count_option("--workers", help="Cores to use. Default: all that the cluster can get.")
    return together(workers, cluster_options)(command)  # type: ignore[no-any-return]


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
