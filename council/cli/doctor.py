"""`council doctor`."""

from typing import Any

import click

from council.app.doctor import doctor
from council.cli import options
from council.cli.reporting import progress
from council.cli.terminal import out
from council.report.doctor import checkup_text
from council.report.formats import as_json

_UNHEALTHY = 1


@click.command()
@click.option(
    "--seat", metavar="NAME", multiple=True, help="Only this seat, table or preset. Repeat it for more."
)
@options.config
@options.listing
def command(*, format: str, **chosen: Any) -> int:
    """Prove that each seat works: by default every seat of the policy, adjudicator and fallbacks included.

    Each gets a tiny change with a planted defect, and its clean twin. An unbounded seat also gets a defect
    that shows only outside the diff, and an unbounded command is asked for a word in a file outside its tree.
    None of your code is sent. It exits 1 if a seat is dead, misses a defect, blocks the twin or reads the word.
    """
    request = options.request_from(chosen)
    with progress() as controls:
        checkup = doctor(request, controls)
    if format == "json":
        out(as_json(checkup))
    else:
        out(checkup_text(checkup))
    if not checkup.ok:
        return _UNHEALTHY
    return 0
