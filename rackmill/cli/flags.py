"""Makes a subcommand's flags from the dataclass that declares its options."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

import click

from engine.counts import parse_count
from engine.options import REQUIRED, Declared, Options, Usage, declared
from rackmill.printing import echo_json
from rackmill.registry import added_options

Command = TypeVar("Command", bound=Callable[..., Any])
Result = tuple[object, str]


def flags(
    options: type[Options], *only: str, like: type[Options] | None = None
) -> Callable[[Command], Command]:
    """Adds a flag or an argument for each option, or for those that `only` names.

    The options that games add to this job, or to the job that it is `like`, get flags too.
    """
    listed = [*declared(options), *added_options(options, like)]
    return _flags([each for each in listed if not only or each.name in only])


def games_flags(job: type[Options]) -> Callable[[Command], Command]:
    return _flags(added_options(job))


def _flags(options: Sequence[Declared]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for each in reversed(options):
            if each.usage:
                command = _flag(each, each.usage)(command)
        return command

    return decorate


def _flag(option: Declared, usage: Usage) -> Callable[[Command], Command]:
    if usage.is_argument:
        several = (usage.metavar or "").endswith("...")
        nargs, is_needed = -1 if several else 1, option.default is REQUIRED
        return click.argument(
            option.name, type=option.kind, metavar=usage.metavar, nargs=nargs, required=is_needed
        )
    settings: dict[str, Any] = {"help": usage.help}
    settings |= {"required": True} if option.default is REQUIRED else {"default": option.default}
    if option.kind is bool:
        negation = f"/--no-{option.flag[2:]}" if usage.has_negation else ""
        return click.option(option.flag + negation, is_flag=True, **settings)
    if usage.is_table or usage.is_repeated:
        gather = _as_table if usage.is_table else lambda _, __, values: list(values) or None
        return click.option(
            *dict.fromkeys((option.flag, option.flag.removesuffix("s"))),
            option.name,
            multiple=True,
            callback=gather,
            metavar=usage.metavar,
            help=usage.help,
        )
    if usage.is_count:
        return count_option(option.flag, **settings)
    # The dataclass checks the choices, so that the command and the API give the same error.
    usual = f"[{'|'.join(usage.choices)}]" if usage.choices else "N" if option.kind is int else None
    return single_option(option.flag, type=option.kind, metavar=usage.metavar or usual, **settings)


def _as_table(
    _: click.Context, option: click.Parameter, values: Sequence[str]
) -> dict[str, float] | None:
    numbers: dict[str, float] = {}
    for item in filter(str.strip, ",".join(values).split(",")):
        name, _equals, text = (part.strip() for part in item.partition("="))
        try:
            if numbers.setdefault(name, float(text)) != float(text):
                raise click.BadParameter(f"{name} is given two values")
        except ValueError:
            raise click.BadParameter(f"expected {option.metavar}, not '{item}'") from None
    return numbers or None


def single_option(
    flag: str, default: object = None, **settings: Any
) -> Callable[[Command], Command]:
    """A click option that refuses two different values, where click would keep the last."""

    def only(_: click.Context, option: click.Parameter, values: Sequence[Any]) -> Any:
        if len(set(values)) > 1:
            raise click.UsageError(
                f"{flag} takes one value, and was given {len(values)} that differ"
            )
        return values[-1] if values else None

    settings |= {} if default is None else {"default": [default]}
    return click.option(flag, multiple=True, callback=only, **settings)


def count_option(name: str, **settings: Any) -> Callable[[Command], Command]:
    return single_option(name, type=lambda text: parse_count(str(text)), metavar="N", **settings)


def json_option(command: Command) -> Command:
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


def prints_result(command: Callable[..., Result]) -> Callable[..., None]:
    """Prints the text that a command returns, or with --json the data that comes with it."""

    @json_option
    @wraps(command)
    def run(as_json: bool, **options: Any) -> None:
        data, text = command(**options)
        return echo_json(data) if as_json else click.echo(text)

    return run
