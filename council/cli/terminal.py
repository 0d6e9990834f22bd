"""Writing to stdout and stderr. A reader that has gone away never changes the exit code."""

import contextlib
import os
import sys

import click

from council.report.escape import plain


def out(text: str | bytes) -> None:
    """Text that is already escaped, and may be styled."""
    _write(text, err=False)


def say(text: str) -> None:
    """A line for stderr."""
    _write(plain(text) + "\n", err=True)


def _write(text: str | bytes, *, err: bool) -> None:
    try:
        click.echo(text, nl=False, err=err, color=False if os.environ.get("NO_COLOR") else None)
    except OSError:
        with contextlib.suppress(OSError):  # so that the flush at exit does not fail as well
            os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())
