"""`council hook`."""

import os
import sys
from typing import Any

import click
from msgspec import structs

from council.app import git_hooks
from council.app.gate import gate
from council.app.status import current_status
from council.cli import options, usage
from council.cli.reporting import Reporter
from council.cli.stop_hook import let_stop, stop
from council.cli.terminal import is_terminal, out, say
from council.core.digest import short
from council.core.errors import CouncilError
from council.core.request import Request
from council.core.verdict import Verdict
from council.git.subjects import EmptyDiff
from council.setup.git_hook import install_hook

_GIT_HOOKS = ("pre-commit", "pre-push")
_MAX_BLOCKS = 5


class HookCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Answer a mistyped `hook stop` in JSON too. An agent takes exit 2 as an order to go on, for ever."""
        is_stop = "stop" in args[:1]
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not is_stop:
                raise
            ctx.exit(let_stop(error.format_message()))


@click.command(cls=HookCommand)
@click.argument("hook", type=click.Choice((*_GIT_HOOKS, "stop", "install")))
@click.argument("argument", metavar="[REMOTE|HOOK]", required=False)
@click.argument("url", required=False, expose_value=False)
@options.policy
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=usage.Seconds(),
    help="For stop: the agent's limit for a hook. By default 600, and 60 under Gemini CLI.",
)
@click.option(
    "--max-blocks",
    metavar="N",
    type=click.IntRange(0),
    default=_MAX_BLOCKS,
    help=f"For stop: hand over to a person after sending the agent back N times in a row; {_MAX_BLOCKS} by default.",
)
def command(*, hook: str, argument: str | None, timeout: float | None, max_blocks: int, **chosen: Any) -> int:
    """Gate what git is about to commit or push, or what a coding agent is about to call done.

    `pre-commit` and `pre-push` are for a git hook to call, with its own arguments and input. Unlike
    `council gate`, they exit 0 when there is no change to review, as when a branch is deleted.

    `install` writes the pre-push hook, or the git hook that HOOK names. It overwrites no other hook.

    `stop` is the stop hook of Claude Code, Codex and Gemini CLI. It reads their JSON on stdin, gates the
    worktree, and on FAIL sends the agent back with a brief. It always exits 0 with one JSON object.
    """
    if hook == "stop":
        return stop(chosen, timeout, max_blocks)
    request = options.request_from(chosen)
    if hook == "install":
        return _install(argument or "pre-push", request)
    if hook == "pre-push":
        return _pre_push(request, argument)
    return _gate(structs.replace(request, staged=True), "commit")


def _install(hook: str, request: Request) -> int:
    if hook not in _GIT_HOOKS:
        raise click.UsageError("It installs pre-push or pre-commit. For agents, use: council init --agents")
    if request.overrides_policy:
        raise click.UsageError("The installed hook uses the repository's policy, so give no other.")
    file, written = install_hook(git_hooks.require_repo(options.cwd()), hook)
    if written:
        out(f"Wrote {file}. Each {hook.removeprefix('pre-')} needs a PASS.\n")
    else:
        out(f"{file} already calls council.\n")
    return 0


def _pre_push(request: Request, remote: str | None) -> int:
    repo = git_hooks.require_repo(options.cwd())
    for update in _updates(remote):
        push = git_hooks.push_of(request, update)
        if push and (code := _gate(push, "push", repo.commit(update.commit))):
            return code
    return 0


def _updates(remote: str | None) -> list[git_hooks.RefUpdate]:
    if remote is not None and sys.stdin and not is_terminal(sys.stdin):
        return git_hooks.updates_from_git(remote, os.fsdecode(sys.stdin.buffer.read()))
    updates = git_hooks.updates_from_pre_commit(os.environ)
    if not updates:
        raise click.UsageError(
            'A pre-push hook passes on its arguments and input: council hook pre-push "$@"'
        )
    return updates


def _gate(request: Request, action: str, head: str | None = None) -> int:
    """Gate what is about to be committed, or pushed as `head`. Where there is no change, there is nothing to refuse."""

    def at_head(verdict: Verdict | None) -> Verdict:
        assert verdict  # only a comment on a pull request gives none
        if head not in (None, verdict.head):
            raise CouncilError(f"The branch has moved since git chose to push {short(head)}.", "Push again.")
        return verdict

    try:
        held = current_status(request) if head else None
        if held and held.verdict == "PASS" and held.head == head:
            say(f"council: PASS  {short(held.diff_sha)}  {held.subject} was cleared by run {held.run}.")
            return 0
        code = Reporter().run(lambda controls: at_head(gate(request, controls)))
    except EmptyDiff as nothing:
        say(f"council: {nothing.message}")
        return 0
    if code != 0:
        say(f"council: no PASS, so no {action}. Try it again once that is mended.")
    return code
