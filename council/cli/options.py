"""The options that several commands share."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from council.cli.usage import refuse_empty
from council.core.errors import CouncilError, require_text
from council.core.request import Request
from council.report.formats import FORMATS

F = TypeVar("F", bound=Callable[..., Any])

_SUBJECTS = ("branch", "pr", "event", "range", "staged", "worktree", "diff", "doc")


def _all_of(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Return one decorator that adds all the options, in this order."""

    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _with_value(name: str, metavar: str, help: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(name, metavar=metavar, help=help, **more)


pull = _all_of(
    _with_value("--pr", "N|URL", "A pull request or merge request, from its merge base."),
    _with_value("--repo", "OWNER/NAME", "The pull request's repository, if not the remote's."),
)
subject = _all_of(
    _with_value("--base", "REF", "Compare the branch with this, not the default branch."),
    _with_value("--branch", "NAME", "A branch other than the one that is checked out."),
    pull,
    click.option("--event", is_flag=True, help="What this job of GitHub Actions or GitLab CI is for."),
    _with_value("--range", "A..B", "Two commits, as git diff reads A..B or A...B."),
    click.option("--staged", is_flag=True, help="The index against HEAD."),
    click.option("--worktree", is_flag=True, help="The branch with all uncommitted and untracked work."),
    _with_value(
        "--diff",
        "FILE",
        "A patch, or - for stdin. Every seat runs bounded.",
        type=click.Path(allow_dash=True),
    ),
    _with_value("--doc", "FILE", "A design document.", type=click.Path()),
    _with_value(
        "--context",
        "FILE",
        "A ticket or a spec that says what the change is for. Repeat it for more.",
        type=click.Path(),
        multiple=True,
    ),
    _with_value("--lane", "NAME", "The lane whose rounds this belongs to."),
)
config = _with_value("--config", "FILE", "The policy, in place of the repository's.", type=click.Path())
policy = _all_of(
    _with_value("--seat", "NAME", "A seat. Repeat it for more; they replace the panel.", multiple=True),
    _with_value("--adjudicator", "NAME", "The seat that rules on disputes."),
    config,
)
report = _all_of(
    click.option(
        "--format",
        type=click.Choice(FORMATS, case_sensitive=False),
        help="The report's format; text by default.",
    ),
    _with_value(
        "--output",
        "FILE",
        "Also write the report here: as JSON if it ends in .json and there is no --format.",
        type=click.Path(dir_okay=False, path_type=Path),
    ),
    click.option("--verbose", is_flag=True, help="Show every finding and receipt."),
)
listing = click.option(
    "--format",
    type=click.Choice(("text", "json"), case_sensitive=False),
    default="text",
    help="Text by default.",
)
fresh = click.option("--fresh", is_flag=True, help="Ask the seats again. What was raised on this diff stays.")


def cwd() -> Path:
    try:
        return Path.cwd()
    except OSError:
        raise CouncilError("The current folder no longer exists.") from None


def request_from(options: Mapping[str, Any]) -> Request:
    """Check the options that name a subject and a policy, and return them as a request."""
    for name, value in options.items():
        refuse_empty(f"--{name}", value)
    named = [name for name in _SUBJECTS if options.get(name)]
    if len(named) > 1:
        raise click.UsageError(f"--{named[0]} and --{named[1]} each name what to review. Give one.")
    if options.get("base") and named not in ([], ["branch"], ["worktree"]):
        raise click.UsageError(f"--base is for a branch or --worktree, and means nothing with --{named[0]}.")
    if options.get("repo") and named not in (["pr"], ["event"]):
        raise click.UsageError("--repo names a pull request's repository, so it needs --pr or --event.")
    return Request(cwd=require_text(os.fspath(cwd())), **options)
