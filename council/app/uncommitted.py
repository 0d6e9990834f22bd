"""Saying that a verdict on a branch's commits does not speak for the files on disk."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from msgspec import structs

from council.app.job import Job
from council.core.request import command_line
from council.core.verdict import Verdict
from council.git.snapshot import Snapshot


def noting_uncommitted_work(job: Job, command: str, judge: Callable[[], Verdict]) -> Verdict:
    """Return `judge`'s verdict, with a note if the checkout holds work that it leaves out.

    The note names the `command` that takes that work in. Without it, someone who edits and runs again gets
    the old verdict for ever. It is not stored. git looks at the checkout meanwhile, so that this adds no wait.
    """
    with ThreadPoolExecutor(1) as pool:
        has_work = pool.submit(_has_uncommitted_work, job)
        verdict = judge()
    if not has_work.result():
        return verdict
    with_it = structs.replace(job.context.request, worktree=True)
    note = f"Uncommitted work was left out. Commit it, or run: {command_line([command, *with_it.flags()])}"
    return structs.replace(verdict, notes=(*verdict.notes, note))


def _has_uncommitted_work(job: Job) -> bool:
    repo, pin = job.repo, job.change.pin
    if repo is None or repo.is_bare or pin.kind != "branch" or pin.head is None or job.context.request.branch:
        return False
    return Snapshot(repo, repo.objects(job.context.scratch)).has_uncommitted_work(pin.head)
