"""`/council gate`, `/council waive` and `/council appeal`. Each acts once, on what its writer could see."""

import re
import uuid
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from council.core.errors import CouncilError
from council.core.memory import LaneState, Standing
from council.core.verdict import Concern, Verdict, Waiver
from council.gate import amend
from council.gate.conclude import now
from council.gate.job import Job
from council.gate.memory import import_lane
from council.gate.posting.thread import Thread
from council.gate.pulls import Pull
from council.github.models import Comment
from council.review.answers import concern_id

USAGE = "Write `/council gate`, `/council waive ID REASON` or `/council appeal ID REASON`."

_START = re.compile(r"^/council\b", re.M | re.I)
_COMMAND = re.compile(r"[ \t]+(?:(gate)(?:\s.*)?|(waive|appeal)[ \t]+`?([\w-]+)`?:?\s+(\S.*))", re.S | re.I)
_LONGEST_REASON = 2000


class Command(NamedTuple):
    comment: Comment
    verb: str  # empty if it could not be read
    id: str = ""
    reason: str = ""


def parse(comment: Comment) -> Iterator[Command]:
    """The comment must start with a command, and each further one must start a line."""
    before, *texts = _START.split(comment.body.strip())
    for text in () if before else texts:
        if not (found := _COMMAND.fullmatch(text.rstrip())):
            yield Command(comment, "")
        elif found[1]:
            yield Command(comment, "gate")
        else:
            yield Command(comment, found[2].lower(), concern_id(found[3]), found[4][:_LONGEST_REASON])


class Commands:
    """Every command that has not had its turn, since GitHub drops a queued job when another arrives."""

    def __init__(self, pull: Pull, thread: Thread) -> None:
        self._pull, self._thread = pull, thread
        self._reported = thread.believed.reported if thread.believed else None
        self.acted = set(thread.believed.acted if thread.believed else ())
        self.notes: list[str] = []
        self.due = self._unanswered(thread)
        for command in (each for each in self.due if not each.verb):
            self._decline(command, USAGE)

    def asks_for(self, verb: str) -> bool:
        return any(command.verb == verb for command in self.due)

    def waive(self, job: Job) -> None:
        """Before the run, and on the concern as it was reported: whatever is found later is judged afresh."""
        for command in (each for each in self.due if each.verb == "waive"):
            if (concern := self._target(command)) and self._reported:
                waiver = Waiver(command.comment.author, command.comment.created_at or now(), command.reason)
                waived = structs.replace(concern, state="waived", basis="waiver", waiver=waiver)
                standing = structs.replace(self._reported, run=uuid.uuid4().hex, concerns=(waived,))
                import_lane(job, LaneState(standings=(standing,)))

    def appeal(self, job: Job, verdict: Verdict) -> Verdict:
        for command in (each for each in self.due if each.verb == "appeal"):
            if self._target(command) and self._still_meant(command, verdict):
                try:
                    by = command.comment.author
                    verdict = amend.appeal(job, verdict, command.id, by, command.reason, lambda event: None)
                except CouncilError as error:
                    self._decline(command, error.message)
        return verdict

    def close(self, thread: Thread, verdict: Verdict) -> None:
        """A command written during the run waits for the next, unless this report changes what it was about."""
        self.acted |= {command.comment.id for command in self.due}
        self.acted |= set(thread.believed.acted if thread.believed else ())
        for command in self._unanswered(thread):
            if command.id and not (self._target(command) and self._still_meant(command, verdict)):
                self.acted.add(command.comment.id)

    def _unanswered(self, thread: Thread) -> list[Command]:
        event = self._pull.event
        trigger = event.comment if event and event.action in ("created", "") else None
        comments = {each.id: each for each in (*thread.comments, *filter(None, [trigger]))}
        due = []
        for comment in comments.values():
            commands = [] if comment.id in self.acted else list(parse(comment))
            if commands and not (
                self._is_new(comment, trigger) and self._pull.github.may_write(comment.author)
            ):
                self.acted.add(comment.id)
            elif commands and comment is not trigger and comment.updated_at > comment.created_at:
                self._decline(commands[0], "It was edited. Write a new comment.")  # perhaps by someone else
                self.acted.add(comment.id)
            else:
                due += commands
        return due

    def _is_new(self, comment: Comment, trigger: Comment | None) -> bool:
        """Where the list of those that have acted is gone with its state, only GitHub's clock can tell."""
        named = self._thread.named
        if not named or not self._thread.gone:
            return True
        return comment.created_at > named.at or (comment is trigger and comment.created_at == named.at)

    def _target(self, command: Command) -> Concern | None:
        concern = None if self._thread.gone else _find(self._reported, command.id)
        if concern and concern.is_open:
            return concern
        self._decline(command, f"No open concern {command.id} had been reported when it was written.")
        return None

    def _still_meant(self, command: Command, verdict: Verdict) -> bool:
        then, current = _find(self._reported, command.id), _find(verdict, command.id)
        same_diff = self._reported and self._reported.diff_sha == verdict.diff_sha
        if then and current and _claims(current) <= _claims(then) and (same_diff or command.verb == "waive"):
            return True
        self._decline(command, f"{command.id} has changed since. If it still applies, write it again.")
        return False

    def _decline(self, command: Command, why: str) -> None:
        what = " ".join(filter(None, ["/council", command.verb, command.id]))
        self.notes.append(f"{command.comment.author}'s `{what}` had no effect. {why}")


def _find(report: Standing | Verdict | None, id: str) -> Concern | None:
    return next((each for each in report.concerns if each.id == id), None) if report else None


def _claims(concern: Concern) -> set[object]:
    return {(each.severity, each.path, each.quote or each.title) for each in concern.findings}
