"""What a pull request remembers, and how much of it is believed."""

import re
from typing import Self

from msgspec import Struct, structs

from council.core.digest import short
from council.core.memory import LaneState
from council.core.verdict import Concern
from council.gate.job import Job
from council.gate.memory import import_lane
from council.gate.posting.state import State, digest_of, revise, unpack
from council.gate.posting.statuses import GATE, Stamp, stamps
from council.github.api import GitHub
from council.github.client import Refused
from council.github.models import Comment

# Only at the very start of a comment, where no text of a model's can stand.
_MARKER = re.compile(r"<!-- council:summary ([^\s>]*)")


def marker(payload: str) -> str:
    return f"<!-- council:summary {payload} -->"


class Summary(Struct, frozen=True):
    comment: Comment
    digest: str
    state: State | None
    believed: bool


class Thread(Struct, frozen=True, kw_only=True):
    """A pull request's comments and its head's statuses, at one moment."""

    comments: list[Comment]
    summary: Summary | None
    history: list[Stamp]  # newest first
    named: Stamp | None  # the newest status that names a state of this lane
    diff: str  # the job's short diff SHA

    @classmethod
    def read(cls, job: Job) -> Self:
        assert job.pull
        github, request, diff = job.pull.github, job.pull.request, short(job.pin.diff_sha)
        if request is None:
            return cls(comments=[], summary=None, history=[], named=None, diff=diff)
        # A merge group goes by its own head first, then by its pull request's.
        heads = dict.fromkeys([str(job.pin.head), *([request.head.sha] if job.pull.group else [])])
        statuses = [status for head in heads for status in github.statuses(head, GATE)]
        comments, history = github.comments(request.number), stamps(statuses)
        posters = {status.creator.login for status in statuses if status.creator}
        summaries = (
            summary
            for comment in comments
            if (found := _MARKER.match(comment.body))
            and (comment.author in posters or is_trusted(github, comment))
            and (summary := _weigh(github, request.number, comment, found[1], history))
        )
        summary = next(summaries, None)  # a copy can only come later
        # Opening a new pull request for a diff that failed in another must not start it afresh.
        ours = (s for s in history if s.number == request.number or (s.diff == diff and not s.cleared))
        named = next((stamp for stamp in ours if stamp.digest), None)
        return cls(comments=comments, summary=summary, history=history, named=named, diff=diff)

    @property
    def gone(self) -> bool:
        """Whether the head's status names a state that the summary neither holds nor grew from."""
        known = (self.summary.digest, *self.believed.lineage) if self.summary and self.believed else ()
        return self.named is not None and self.named.digest not in known

    @property
    def lost(self) -> bool:
        """Whether concerns may be missing."""
        state = self.summary.state if self.summary else None
        return self.gone or bool(state and (state.lost or self.diff in state.forgotten))

    @property
    def believed(self) -> State | None:
        return self.summary.state if self.summary and self.summary.believed else None

    @property
    def version(self) -> tuple[object, ...]:
        """Differs between two readings if another run has published in between."""
        return self.summary and self.summary.digest, self.named

    def restore(self, job: Job) -> None:
        """Bring the lane into the job's record."""
        if state := self.believed:
            again = tuple(each for each in state.past if each.diff_sha == job.pin.diff_sha)
            import_lane(job, LaneState(standings=again + state.lane.standings, answers=state.lane.answers))
        elif self.summary and self.summary.state:
            import_lane(job, revise(self.summary.state.lane, _unlifted))


def is_trusted(github: GitHub, comment: Comment) -> bool:
    """Anyone can paste a marker. An app is installed by an owner, and its name cannot be a person's."""
    return comment.author.endswith("[bot]") or github.may_write(comment.author)


def _weigh(
    github: GitHub, number: int, comment: Comment, payload: str, history: list[Stamp]
) -> Summary | None:
    """None for a copy of another pull request's summary."""
    state, digest = unpack(payload), digest_of(payload)
    if state is None:
        return Summary(comment, digest, None, believed=False)
    if state.number != number:
        return None
    if not any(stamp.digest == digest for stamp in history):
        try:
            history = stamps(github.statuses(state.head, GATE))
        except Refused as error:
            if error.status not in (404, 422):  # no such commit
                raise
    return Summary(comment, digest, state, believed=any(stamp.digest == digest for stamp in history))


def _unlifted(concern: Concern) -> Concern | None:
    """A concern of a state that no status vouches for: nothing that lifted it is believed."""
    if concern.is_open:
        return structs.replace(concern, waiver=None)
    if concern.waiver or concern.basis == "ruling":
        return structs.replace(concern, state="disputed", basis="contested", waiver=None, ruling=None)
    return None
