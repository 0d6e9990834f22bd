"""Checking, after a review, that the diff and the policy are still those that were reviewed."""

from council.core.digest import short
from council.core.errors import CouncilError, Unavailable
from council.core.policy import Policy
from council.core.staleness import Staleness, diff_staleness, policy_staleness
from council.core.subject import Pin, Subject
from council.panel.context import Context


def recheck(pin: Pin, policy: Policy, context: Context) -> Staleness | None:
    """Read the subject and the policy again. Return how they have changed, or None if they have not."""
    if context.read_subject:
        try:
            now = context.read_subject()
            staleness = diff_staleness(pin, now.pin, strict_base=policy.strict_base)
            staleness = staleness or tree_staleness(pin, now, policy, context)
        except CouncilError as error:
            return _unreadable("subject", error)
        if staleness:
            return staleness
    if context.read_policy:
        try:
            return policy_staleness(policy.sha, context.read_policy().sha)
        except CouncilError as error:
            return _unreadable("policy", error)
    return None


def tree_staleness(judged: Pin, now: Subject, policy: Policy, context: Context) -> Staleness | None:
    """A run of the tests holds only for its tree. With the same diff, that differs only if the base's does."""
    if judged.base == now.pin.base or not any(seat.kind == "tests" for seat in policy.panel):
        return None
    tested = context.read_commit(judged.base) if judged.base else None
    if tested and now.base_tree and tested.id() == now.base_tree.id():
        return None
    return Staleness(f"The tests ran on base {short(judged.base)}, and it is now {short(now.pin.base)}.")


def _unreadable(what: str, error: CouncilError) -> Staleness:
    if isinstance(error, Unavailable):
        return Staleness(f"The {what} could not be read again to confirm it: {error.message}", certain=False)
    return Staleness(f"The {what} changed during the run: {error.message}")
