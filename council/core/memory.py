"""What one run leaves for the next."""

from msgspec import Struct

from council.core.findings import Earlier, Finding, Skipped
from council.core.verdict import Concern


class Answer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one attempt said about one part of one diff."""

    id: str
    seat: str
    diff_sha: str
    key: str  # the seat's settings and its prompt: the same key may reuse this answer
    reviewed: bool  # False: the attempt failed, and only its findings count
    findings: tuple[Finding, ...] = ()
    earlier: tuple[Earlier, ...] = ()
    summary: str = ""
    unchecked: tuple[Skipped, ...] = ()
    head: str | None = None
    exit_code: int | None = None
    bytes: int = 0
    seconds: float = 0.0
    transcript: str | None = None


class Standing(Struct, frozen=True, kw_only=True):
    """Where the concerns stood at one point of one run."""

    run: str
    lane: str | None
    round: int
    diff_sha: str
    policy_sha: str
    official: bool
    concerns: tuple[Concern, ...] = ()


class LaneState(Struct, frozen=True, kw_only=True):
    """Enough of a record for another machine to go on with a lane."""

    standings: tuple[Standing, ...] = ()  # oldest first
    answers: tuple[Answer, ...] = ()
