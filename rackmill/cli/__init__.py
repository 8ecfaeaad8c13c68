"""The `rackmill` command. Subcommands import what they need as they run, so that help is quick."""

import errno
import io
import os
import shlex
import signal
import sys
import warnings
from typing import NoReturn

import click

from engine.errors import BudgetError, RackmillError, TimeLimitError
from rackmill.cli.chess import play, uci
from rackmill.cli.datasets import gen, import_games, info, label, verify
from rackmill.cli.doctor import doctor
from rackmill.cli.export import export
from rackmill.cli.lexicons import leaves, lexicon
from rackmill.cli.matches import grade, match, serve, tournament
from rackmill.cli.nets import train
from rackmill.cli.plan import plan
from rackmill.cli.positions import analyze, bot, show
from rackmill.cli.recipes import report, run
from rackmill.cli.sims import sim, win_table

_EXIT_MISTAKE = 2
_EXIT_TIME_LIMIT = 3
_EXIT_SIGNALLED = 128
_RESUMABLE = {"run", "gen", "label", "sim", "train", "match", "tournament", "import"}


@click.group(
    commands=[
        *(run, plan, doctor, gen, label, sim, train, export, match, tournament, grade, serve),
        *(bot, uci, play, info, show, verify, report, analyze, import_games),
        *(lexicon, leaves, win_table),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="rackmill")
def command() -> None:
    """Generate or import games of Scrabble and chess, and train nets on them."""


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be UTF-8
    received = signal.SIGINT

    def on_terminate(*_: object) -> None:
        nonlocal received
        received = signal.SIGTERM
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, on_terminate)
    try:
        sys.exit(command.main(prog_name="rackmill", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _refuse(error.format_message())
    except BudgetError as error:
        _exit(str(error), _EXIT_TIME_LIMIT)
    except TimeLimitError as error:
        _stop(str(error), _EXIT_TIME_LIMIT)
    except RackmillError as error:
        _refuse(str(error))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.stdout = sys.stderr  # or Python would try to flush it again, and print a traceback
        _refuse(f"cannot write {error.filename or 'the output'}: {error.strerror}")
    except click.Abort:
        _stop("interrupted", _EXIT_SIGNALLED + received)


def _stop(reason: str, status: int) -> NoReturn:
    arguments = sys.argv[1:]
    if set(arguments[:1]) & _RESUMABLE and (
        arguments[0] not in ("match", "tournament") or "--out" in shlex.join(arguments)
    ):
        reason += f"; finished work is kept, and this resumes it: rackmill {shlex.join(arguments)}"
    _exit(reason, status)


def _exit(reason: str, status: int) -> NoReturn:
    _say(reason)
    sys.stdout.flush()
    # Files are written atomically, so there is no need to wait for running threads.
    os._exit(status)


def _say(message: str) -> None:
    click.echo(f"rackmill: {' '.join(message.splitlines())}", err=True)


def _refuse(message: str) -> None:
    _say(message)
    sys.exit(_EXIT_MISTAKE)
