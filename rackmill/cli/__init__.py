"""The `rackmill` command. Subcommands import what they need as they run, so that help is quick."""

import sys

import click

from rackmill.cli.analyze import analyze
from rackmill.cli.datasets import gen, info, label, verify
from rackmill.cli.show import show
from rackmill.errors import RackmillError, user_errors

_EXIT_MISTAKE = 2
_EXIT_INTERRUPTED = 130


@click.group(
    commands=[gen, label, info, show, verify, analyze],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rackmill")
def command() -> None:
    """Generate and label Scrabble self-play games."""


def main() -> None:
    try:
        with user_errors():
            sys.exit(command.main(prog_name="rackmill", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _stop(error.format_message(), _EXIT_MISTAKE)
    except RackmillError as error:
        _stop(str(error), _EXIT_MISTAKE)
    except click.Abort:
        _stop("interrupted; finished work is kept, and the same command resumes", _EXIT_INTERRUPTED)


def _stop(message: str, status: int) -> None:
    click.echo(f"rackmill: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
