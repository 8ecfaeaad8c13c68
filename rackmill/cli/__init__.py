"""The `rackmill` command. Subcommands import what they need as they run, so that help is quick."""

import errno
import os
import sys
import warnings

import click

from rackmill.cli.analyze import analyze
from rackmill.cli.datasets import gen, info, label, verify
from rackmill.cli.nets import export, train
from rackmill.cli.play import match, serve
from rackmill.cli.show import show
from rackmill.errors import RackmillError, user_errors

_EXIT_MISTAKE = 2
_EXIT_INTERRUPTED = 130


@click.group(
    commands=[gen, label, train, export, match, serve, info, show, verify, analyze],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rackmill")
def command() -> None:
    """Generate Scrabble self-play games, and train value nets on them."""


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        with user_errors():
            sys.exit(command.main(prog_name="rackmill", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _refuse(error.format_message())
    except RackmillError as error:
        _refuse(str(error))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.stdout = sys.stderr  # or Python would try to flush it again, and print a traceback
        _refuse(f"cannot write {error.filename or 'the output'}: {error.strerror}")
    except click.Abort:
        _say("interrupted; a job keeps its finished work, and the same command resumes it")
        sys.stdout.flush()
        # Files are published whole, so there is no need to wait for the threads still at work.
        os._exit(_EXIT_INTERRUPTED)


def _say(message: str) -> None:
    click.echo(f"rackmill: {' '.join(message.splitlines())}", err=True)


def _refuse(message: str) -> None:
    _say(message)
    sys.exit(_EXIT_MISTAKE)
