"""What a run knows from the runs before it."""

from collections.abc import Iterable

from msgspec import Struct

from council.core.memory import Standing
from council.core.verdict import Concern


class Memory(Struct, frozen=True, kw_only=True):
    known: dict[str, Concern] = {}  # each concern as it last stood, under this policy
    seen_here: frozenset[str] = frozenset()  # the ids that a run on this diff has already judged
    before: dict[str, Concern] = {}  # as they stood at the end of the last round


def recall(history: Iterable[tuple[Standing, bool]], diff_sha: str, policy_sha: str, round: int) -> Memory:
    """`history` is oldest first: the lane's standings (True), and other lanes' on this diff (False)."""
    latest: dict[str, Concern] = {}
    here: dict[str, Concern] = {}
    before: dict[str, Concern] = {}
    for standing, own in history:
        binding = standing.official or standing.policy_sha == policy_sha
        for concern in standing.concerns:
            if not (own or concern.id in latest or is_raised(concern, diff_sha)):
                continue
            only_minor = concern.basis == "severity" and concern.id not in latest
            if not (binding or concern.is_open or concern.waiver or only_minor):
                continue  # it is closed only under that run's policy
            latest[concern.id] = concern
            if standing.diff_sha == diff_sha:
                here[concern.id] = concern
            if own and standing.round < round:
                before[concern.id] = concern
    # What was raised on this diff stays on it, whatever became of it on later ones.
    pinned = {id: each for id, each in here.items() if is_raised(each, diff_sha) and not latest[id].waiver}
    return Memory(known=latest | pinned, seen_here=frozenset(here), before=before)


def is_raised(concern: Concern, diff_sha: str) -> bool:
    """Whether a seat has raised the concern on this very diff."""
    return any(finding.diff_sha == diff_sha for finding in concern.findings) or any(
        each.diff_sha == diff_sha and each.answer.state == "open" for each in concern.answers
    )
