"""The `doctor` subcommand."""

from typing import Any

import click

import rackmill
from rackmill.cli.flags import flags, json_option
from rackmill.options import DoctorOptions
from rackmill.printing import echo_json


@click.command()
@flags(DoctorOptions)
@json_option
def doctor(as_json: bool, **options: Any) -> int:
    """Check this machine or each kind of node; exit 1 and name each cure."""
    found = rackmill.doctor(progress=True, **options)
    if as_json:
        echo_json(found)
    else:
        for node in dict.fromkeys(check.node for check in found.checks):
            click.echo(node)
            for check in (check for check in found.checks if check.node == node):
                click.echo(f"  {'ok' if check.ok else 'FAILED':<8}{check.name:<17}{check.detail}")
        click.echo("all is well" if found.ok else "something is wrong")
    return 0 if found.ok else 1
