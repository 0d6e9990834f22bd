"""`council waive`, `council unwaive` and `council appeal`."""

import getpass
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec import structs

from council.app.job import Job, open_job
from council.app.places import open_record
from council.app.waivers import Confirm, require_confirmation
from council.app.worktrees import current_branch
from council.core.errors import CouncilError
from council.core.verdict import Verdict
from council.gate.amend import Amendment
from council.gate.final import record_final_verdict
from council.git.repo import Repo
from council.panel.context import Controls
from council.pulls.unposted import keep_posting, remind_after_amendment
from council.review.answers import concern_id
from council.store.record import Record


def waive(cwd: Path, id: str, reason: str, confirm: Confirm | None) -> Verdict:
    """Accept a concern under the user's name, and return the new verdict. `confirm` asks a person, if need be."""
    with ExitStack() as stack:
        job, verdict = _reopen(cwd, id, stack, Controls(), needs_adjudicator=False)
        amendment = Amendment(verdict, job.change, job.policy, job.context)
        user = _user(job)
        require_confirmation(job, amendment.concern_to_waive(id, reason), user, confirm)
        return _with_posting_reminder(job, amendment.waive(id, user, reason))


def unwaive(cwd: Path, id: str) -> Verdict:
    """Take a concern's waiver back, and return the new verdict."""
    with ExitStack() as stack:
        job, verdict = _reopen(cwd, id, stack, Controls(), needs_adjudicator=False)
        return Amendment(verdict, job.change, job.policy, job.context).unwaive(id)


def appeal(cwd: Path, id: str, reason: str, controls: Controls) -> Verdict:
    """Put the user's answer to a concern before the adjudicator, and return the new verdict."""
    with ExitStack() as stack:
        job, verdict = _reopen(cwd, id, stack, controls, needs_adjudicator=True)
        amended = Amendment(verdict, job.change, job.policy, job.context).appeal(id, _user(job), reason)
        return _with_posting_reminder(job, amended)


def _with_posting_reminder(job: Job, verdict: Verdict) -> Verdict:
    """Say so if a red status stands on the pull request, since an amendment posts nothing."""
    record = job.context.record
    verdict = remind_after_amendment(verdict, job.context.request, record, job.pull)
    record_final_verdict(record, verdict)
    return verdict


def _reopen(
    cwd: Path, id: str, stack: ExitStack, controls: Controls, *, needs_adjudicator: bool
) -> tuple[Job, Verdict]:
    """Return the verdict to amend, with its subject and policy as they are now.

    That is the verdict of the repository's own policy where that has judged the diff, so that a trial run
    with other seats cannot decide what the amendment exits with.
    """
    repo = Repo.find(cwd)
    with closing(open_record(repo)) as record:
        latest = record.runs.verdict_with(concern_id(id), current_branch(repo))
        if latest is None:
            raise CouncilError(
                f"No verdict holds a concern {id}.", "See the last one's concerns with: council show"
            )
        official = record.runs.official_verdict(latest.pin)
        if official and not latest.official:
            job = _job_of(official, record, cwd, stack, controls)
            can_act = job.policy.adjudicator or not needs_adjudicator
            if job.policy.configured and can_act:
                return job, official
        return _job_of(latest, record, cwd, stack, controls), latest


def _job_of(verdict: Verdict, record: Record, cwd: Path, stack: ExitStack, controls: Controls) -> Job:
    """Open the request that gave the verdict again."""
    request = keep_posting(record.runs.find(verdict.run).request, record, verdict.lane)
    if not Path(request.cwd).is_dir():
        request = structs.replace(request, cwd=str(cwd))
    if verdict.kind in ("branch", "worktree") and not (request.lane or request.branch):
        repo = Repo.find(Path(request.cwd))
        if repo and repo.current_branch() != verdict.lane:
            raise CouncilError(
                f"The concern is on {verdict.lane or 'a detached HEAD'}, and that is no longer checked out.",
                "Switch back to it; or, if the branch was renamed, run `council gate` first.",
            )
    patch = None
    if request.diff:
        patch = record.diffs.get(verdict.diff_sha)
    return open_job(request, stack, controls, patch=patch)


def _user(job: Job) -> str:
    if job.repo:
        return job.repo.user()
    return getpass.getuser()
