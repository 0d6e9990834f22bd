"""A gate in a process of its own, for `--detach` and `--watch`."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from council.cli.reporting import Reporter
from council.cli.terminal import out, say
from council.core.request import Request, command_line
from council.core.verdict import EXIT_CODES
from council.gate.detached import NotStarted, start_detached
from council.gate.job import open_record, read_patch
from council.git.repo import Repo
from council.report.formats import as_json


def detach(request: Request, flags: Sequence[str], format: str | None) -> int:
    try:
        run = start_detached(request, flags, _stdin(request))
    except NotStarted as failure:
        return _relay(failure)
    wait = command_line(["status", *request.flags(), "--wait"])
    if format == "json":
        out(as_json({"run": run, "detached": True, "wait": wait}))
    else:
        out(f"Run {run} goes on in the background.\n  Its verdict: {wait}\n  Live: council watch {run}\n")
    return 0


def watch(request: Request, flags: Sequence[str], format: str | None) -> int:
    """Closing the view early leaves the gate running, and is no pass."""
    from council.cli.watch import open_view

    if not sys.stdout.isatty() or request.diff == "-":
        raise click.UsageError("--watch needs a terminal. Use --detach, or neither.")
    try:
        run = start_detached(request, flags)
    except NotStarted as failure:
        return _relay(failure)
    open_view(Path(request.cwd), run)
    with closing(open_record(Repo.find(Path(request.cwd)))) as record:
        verdict = record.runs.verdict(run)
    if verdict:
        return Reporter(format, None)(verdict)
    say(
        f"Run {run} has no verdict yet. Wait for it with: {command_line(['status', *request.flags(), '--wait'])}"
    )
    return EXIT_CODES["INCONCLUSIVE"]


def _stdin(request: Request) -> bytes:
    return read_patch(request) if request.diff == "-" else b""


def _relay(failure: NotStarted) -> int:
    say(failure.said.rstrip())
    return failure.exit_code
