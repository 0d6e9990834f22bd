"""Deciding whether a coding agent may stop: gate its worktree, then send it back or let it go."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path
from subprocess import TimeoutExpired
from typing import NamedTuple

import msgspec
from msgspec import Struct, structs

from council.app.detached import NotStarted, error_from_stderr, start_detached
from council.app.outside import OutsideTheDiff
from council.app.places import open_record
from council.app.refs import moved_to
from council.app.status import status_after_runs
from council.app.worktrees import runs_started_in
from council.config.settings import decode_text
from council.core.errors import CouncilError, Unavailable
from council.core.request import Request
from council.core.verdict import Verdict
from council.git.repo import Repo
from council.git.subjects import EmptyDiff
from council.panel.context import Controls
from council.process.processes import TOKEN_VARIABLE
from council.report import brief
from council.store.record import Record
from council.store.stops import Conversation, Stops, Streak

# How long an agent waits for a hook unless its settings say otherwise, by the name that it gives the event.
_USUAL_LIMIT = 600.0
_LIMITS = {"AfterAgent": 60.0}
# The hook waits for this share of the limit, less the time that Python takes to start and to end.
_SHARE_OF_LIMIT = 0.9
_START_AND_END_SECONDS = 1.0
_PROJECT_VARIABLE = "CLAUDE_PROJECT_DIR"  # Gemini CLI sets it too


class StopEvent(Struct, frozen=True):
    """The part of an agent's JSON that council reads."""

    cwd: str | None = None
    session_id: str | None = None
    hook_event_name: str | None = None


class HookReply(NamedTuple):
    brief: str = ""  # sends the agent back to work
    message: str = ""  # is shown to the person


def parse_event(data: bytes) -> StopEvent:
    try:
        return msgspec.json.decode(decode_text(data), type=StopEvent)
    except msgspec.DecodeError as error:
        hint = "An agent calls this. Set it up with: council init --agents"
        raise CouncilError(f"stdin is not the JSON of an agent's stop hook: {error}.", hint) from None


def on_stop(event: StopEvent, request: Request, *, timeout: float | None, max_blocks: int) -> HookReply:
    """Gate the working files at the agent's folder, and return what to tell the agent and the person."""
    if TOKEN_VARIABLE in os.environ:  # the agent is itself a seat, and must not gate what it reviews
        return HookReply()
    if timeout is None:
        timeout = _LIMITS.get(event.hook_event_name or "", _USUAL_LIMIT)
    deadline = time.monotonic() + timeout * _SHARE_OF_LIMIT - _START_AND_END_SECONDS
    folder = Path(request.cwd, event.cwd or "")
    repos = _repositories(folder, event.session_id)
    if not repos and not folder.is_dir():
        raise CouncilError(f"The agent's folder, {folder}, does not exist.")
    reply = HookReply()
    for repo in repos:
        at_root = structs.replace(
            moved_to(repo.root, structs.replace(request, cwd=str(folder))), worktree=True
        )
        try:
            with closing(open_record(repo)) as record:
                own = _stop_in(
                    repo, record, at_root, event.session_id or str(repo.root), deadline, max_blocks
                )
        except CouncilError as error:
            own = HookReply(message=brief.not_gated(f"{error.message} {error.hint}"))
        reply = HookReply(own.brief, f"{reply.message}\n{own.message}".strip())
        if reply.brief:
            break
    return reply


def _repositories(folder: Path, session: str | None) -> list[Repo]:
    """Return the agent's project, and the repository that its shell is in if that is another.

    A submodule is part of the repository around it. Another worktree of the project is where the agent has gone
    to work, so the project counts only if the agent was sent back from there.
    """
    project = (
        _repository_at(Path(os.environ[_PROJECT_VARIABLE])) if os.environ.get(_PROJECT_VARIABLE) else None
    )
    here = _repository_at(folder)
    while here and not (project and here.root == project.root):
        around = here.git.ask("rev-parse", "--show-superproject-working-tree")
        if not around or (project and not here.root.is_relative_to(project.root)):
            break
        here = _repository_at(Path(around))
    if here is None or project is None or here.root == project.root:
        return [repo for repo in [here or project] if repo]
    with closing(open_record(project)) as record:
        if (
            here.common_dir == project.common_dir
            and session not in Stops(record.db).streak(project.root).blocked
        ):
            return [here]
    return [project, here]


def _repository_at(folder: Path) -> Repo | None:
    return Repo.find(folder) if folder.is_dir() else None


def _stop_in(
    repo: Repo, record: Record, request: Request, name: str, deadline: float, max_blocks: int
) -> HookReply:
    stops = Stops(record.db)
    seen = stops.seen(repo.root)
    outside = OutsideTheDiff(repo, record, request, seen)
    try:
        verdict = _verdict_by(deadline, structs.replace(request, base=outside.base))
        left_out = verdict.not_reviewed
    except EmptyDiff as empty:
        verdict, left_out = None, tuple(empty.left_out)

    reply, streak = HookReply(), stops.streak(repo.root)
    if (
        verdict is None
        or verdict.verdict == "PASS"
        or _has_passed_since(streak.last_block, repo, record, verdict)
    ):
        streak = Streak(handed_over=streak.handed_over if verdict is None else [])
    if verdict:
        conversation = stops.conversation(name)
        reply = _decide(verdict, name, conversation, streak, max_blocks)
        stops.save_conversation(name, conversation)
    stops.save_streak(repo.root, streak)
    if verdict is None or verdict.verdict == "PASS":
        reply = reply._replace(message="\n".join(outside.news(left_out)))
    stops.save_seen(repo.root, seen)
    return reply


def _verdict_by(deadline: float, request: Request) -> Verdict:
    """Return the verdict that holds, after a gate if there is none. At the deadline, that gate goes on alone.

    A recorded INCONCLUSIVE stands as well, so a dead seat is not asked again until something has changed.
    """
    verdict = status_after_runs(request, Controls(), timeout=deadline - time.monotonic())
    is_in_progress = any(step.kind == "wait" for step in verdict.next_steps)
    if verdict.verdict != "STALE" or is_in_progress:
        return verdict
    try:
        gate = start_detached(request)
    except NotStarted as failure:
        raise Unavailable(error_from_stderr(failure.stderr)) from None
    with suppress(TimeoutExpired):
        gate.process.wait(deadline - time.monotonic())
    return status_after_runs(request, Controls(), timeout=deadline - time.monotonic())


def _has_passed_since(moment: float, repo: Repo, record: Record, verdict: Verdict) -> bool:
    """Return whether the worktree has had a PASS that the hook did not see, such as after a person's waiver."""
    if not moment:
        return False
    for run in runs_started_in(repo, record):
        is_like_ours = run.policy_sha == verdict.policy_sha and run.pin.lane == verdict.lane
        if run.started > moment and is_like_ours and record.runs.verdict_kind(run.id) == "PASS":
            return True
    return False


def _decide(
    verdict: Verdict, name: str, conversation: Conversation, streak: Streak, max_blocks: int
) -> HookReply:
    """Choose the reply, and note it in the conversation and the streak."""
    if verdict.verdict == "PASS":
        unseen = [concern for concern in brief.advisories(verdict) if concern.id not in conversation.shown]
        if not unseen or conversation.sent_to_check or max_blocks == 0:
            return HookReply()
        conversation.sent_to_check = True
        return HookReply(brief=brief.after_pass(unseen))

    if not _has_something_to_fix(verdict):
        streak.blocks = 0
        streak.blocked = []
        return HookReply(message=brief.for_person(verdict))
    if name in streak.handed_over or max_blocks == 0:
        return HookReply(message=brief.hand_over(verdict, max_blocks))

    _count_block(streak, name, max_blocks)
    text, shown = brief.after_fail(verdict)
    conversation.shown = sorted({*conversation.shown, *shown})
    return HookReply(brief=text)


def _has_something_to_fix(verdict: Verdict) -> bool:
    """Return whether a FAIL is the agent's to mend.

    It is not if its blockers are from earlier rounds, and stand only because a seat did not finish.
    """
    if verdict.verdict != "FAIL":
        return False
    if not verdict.gaps:
        return True
    for concern in verdict.concerns:
        is_confirmed = concern.is_raised_on(verdict.diff_sha) or concern.ruled_diff_sha == verdict.diff_sha
        if concern.state == "blocking" and is_confirmed:
            return True
    return False


def _count_block(streak: Streak, name: str, max_blocks: int) -> None:
    """Add a block to the streak. The last one that is allowed hands its conversations over to the person."""
    streak.blocks += 1
    streak.last_block = time.time()
    streak.blocked.append(name)
    if streak.blocks >= max_blocks:
        streak.handed_over = sorted({*streak.handed_over, *streak.blocked})
        streak.blocks = 0
        streak.blocked = []
