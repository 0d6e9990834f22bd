"""`council waive`."""

import sys
from pathlib import Path

import click

from council.app.amend import waive
from council.cli import options, usage
from council.cli.reporting import Reporter
from council.cli.terminal import is_terminal
from council.core.verdict import Concern
from council.report.escape import one_line


@click.command()
@click.argument("id")
@click.option("--reason", required=True, metavar="TEXT", help="Why it may merge.")
@options.report
def command(*, id: str, reason: str, format: str | None, output: Path | None, verbose: bool) -> int:
    """Accept a concern as it is, and give a new verdict. Every later report of the lane shows the waiver.

    By default a coding agent may not. The policy's `waivers` can allow that, or have a person confirm at a terminal.
    """
    usage.refuse_empty("--reason", reason)
    reporter = Reporter(format, output, verbose)
    confirm = None
    if is_terminal(sys.stdin):
        confirm = _ask
    return reporter.report(waive(options.cwd(), id, reason.strip(), confirm))


def _ask(concern: Concern, user: str) -> bool:
    """Ask on stderr, so that stdout holds the report alone. Anything but a yes is a no."""
    question = (
        f"{concern.id} {concern.severity}: {one_line(concern.title)}\nWaive it as {one_line(user)}? [y/N] "
    )
    click.echo(question, nl=False, err=True)
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")
