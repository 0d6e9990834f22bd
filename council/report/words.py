"""The wording that every kind of report shares. None of it is escaped yet."""

from collections import Counter
from typing import NamedTuple

from council.core.digest import short
from council.core.verdict import Basis, Concern, Receipt, Verdict

PATTERN_CHECKS_ONLY = "pattern checks only"

_WHY_OPEN: dict[Basis, str] = {
    "contested": "it awaits a usable ruling",
    "unconfirmed": "the seats that finished close it, but a required one did not finish",
    "carried": "no seat has closed it",
    "evidence": "a run of the tests shows it",
}


class Remark(NamedTuple):
    """Something that was said about a concern after it was raised."""

    who: str  # such as "gronk says fixed" or "Ruling: upheld"
    reason: str


def join(*parts: str | None, separator: str = ", ") -> str:
    """Join the parts that are not empty."""
    return separator.join(filter(None, parts))


def count(number: int, noun: str) -> str:
    """Return "1 seat" or "1,200 seats"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def duration(seconds: float) -> str:
    if seconds < 59.95:  # any more would be rounded to "60.0 s"
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return f"{minutes} min {rest:02d} s"
    return f"{minutes // 60} h {minutes % 60:02d} min"


def money(usd: float) -> str:
    if usd < 0.1:
        return f"${usd:.4f}"
    return f"${usd:.2f}"


def place(path: str | None, line: int | None) -> str:
    """Return "app.py:2", or as much of that as is known."""
    if path and line:
        return f"{path}:{line}"
    return path or ""


def subject(verdict: Verdict) -> str:
    """Name what was reviewed, with its round if it has a lane."""
    if verdict.lane and verdict.run:
        return f"{verdict.subject}, round {verdict.round}"
    return verdict.subject


def pins(verdict: Verdict) -> dict[str, str]:
    """Return the short SHAs of the verdict's head, base and policy by name, less those that it lacks."""
    shas = {}
    for name, sha in (("head", verdict.head), ("base", verdict.base), ("policy", verdict.policy_sha)):
        if sha:
            shas[name] = short(sha)
    return shas


def outcome(verdict: Verdict) -> str:
    """Give the verdict's cause in one line."""
    if verdict.verdict == "PASS":
        cause = _why_passed(verdict)
    elif verdict.verdict == "FAIL":
        blocking = sum(concern.state == "blocking" for concern in verdict.concerns)
        cause = count(blocking, "blocking concern")
    else:
        cause = _first_reason(verdict)
    if say_nothing := sum(evidence.failed_on_base for evidence in verdict.evidence):
        cause = join(cause, f"{count(say_nothing, 'test')} failing on the base too")
    if verdict.pattern_checks_only:
        return f"{cause} ({tools_only(verdict)})"
    return cause


def tools_only(verdict: Verdict) -> str:
    """Say what a verdict rests on when no model reviewed."""
    if verdict.evidence or any(seat.tool and seat.state == "dead" for seat in verdict.seats):
        return "no model reviewed"
    return PATTERN_CHECKS_ONLY


def _why_passed(verdict: Verdict) -> str:
    reviews = sum(seat.role == "review" and seat.state == "reviewed" for seat in verdict.seats)
    states = Counter(concern.state for concern in verdict.concerns)
    parts = ["no seat was asked"]
    if reviews:
        parts = [f"cleared by {count(reviews, 'seat')}"]
    if states["waived"]:
        parts.append(f"{states['waived']} waived")
    outstanding = sum(concern.is_outstanding for concern in verdict.concerns)
    if outstanding:
        parts.append(f"{count(outstanding, 'advisory concern')} outstanding")
    if states["advisory"] > outstanding:
        parts.append(count(states["advisory"] - outstanding, "nit"))
    return join(*parts)


def _first_reason(verdict: Verdict) -> str:
    if not verdict.reasons:
        return ""
    first = verdict.reasons[0].removesuffix(".")
    if len(verdict.reasons) > 1:
        return f"{first}, and {len(verdict.reasons) - 1} more"
    return first


def standing(concern: Concern) -> str:
    """Say who raised a concern, who agrees, and why and for how long it has been open."""
    parts = [f"raised by {', '.join(_seat_and_rule(concern, seat) for seat in concern.seats)}"]
    agreeing = []
    for reply in concern.answers:
        if reply.answer.state == "open" and reply.seat not in concern.seats:
            agreeing.append(reply.seat)
    if agreeing:
        parts.append(f"confirmed by {', '.join(agreeing)}")
    if concern.is_open and not concern.covered:
        parts.append("this diff is too small a part of the branch to close it")
    elif concern.basis in _WHY_OPEN:
        parts.append(_WHY_OPEN[concern.basis])
    if concern.rounds_open > 1:
        parts.append(f"open for {concern.rounds_open} rounds")
    if concern.change == "come_back":
        parts.append("it has come back")
    return "; ".join(parts)


def _seat_and_rule(concern: Concern, seat: str) -> str:
    """Name a seat, and a tool seat's rule with its severity, since a policy can set that or turn it off."""
    for finding in concern.findings:
        if finding.seat == seat and finding.rule:
            return f"{seat} ({finding.severity}, {finding.rule})"
    return seat


def remarks(concern: Concern) -> list[Remark]:
    """Return all that was said about a concern: each seat's reply, then the decisions."""
    replies = [
        Remark(f"{reply.seat} says {reply.answer.state}", reply.answer.reason) for reply in concern.answers
    ]
    return replies + decisions(concern)


def decisions(concern: Concern) -> list[Remark]:
    """Return a concern's appeal, ruling and waiver, as far as it has them."""
    said = []
    if concern.appeal:
        said.append(Remark(f"Appealed by {concern.appeal.by}", concern.appeal.reason))
    if concern.ruling:
        said.append(Remark(f"Ruling: {concern.ruling.ruling}", concern.ruling.reason))
    if concern.waiver:
        said.append(Remark(f"Waived by {concern.waiver.by} at {concern.waiver.at}", concern.waiver.reason))
    return said


def seat_state(receipt: Receipt) -> str:
    """Say how a seat's turn ended, such as "reviewed (reused)" or "dead (quota)"."""
    if receipt.state == "dead":
        return f"dead ({receipt.reason})"
    if receipt.state != "reviewed":
        return receipt.state.replace("_", " ")
    state = "reviewed"
    if receipt.role == "adjudicate":
        state = "ruled"
    elif receipt.role == "reproduce":
        state = "ran reproducers" if receipt.tool else "wrote reproducers"
    if receipt.reused:
        state += " (reused)"
    return state


def seat_role(receipt: Receipt) -> str:
    """Say what part a seat had, such as "bounded adjudicator" or "tool, optional"."""
    role: str = receipt.scope
    if receipt.tool:
        role = "tool"
    if receipt.role == "adjudicate":
        role += " adjudicator"
    elif receipt.role == "reproduce":
        role += ", for reproducers"
    if not receipt.required:
        role += ", optional"
    return role


def seat_exit(receipt: Receipt) -> str:
    """Return "exit 0", or nothing for a seat that is no process or was stopped."""
    if receipt.exit_code is None:
        return ""
    return f"exit {receipt.exit_code}"


def seat_cost(receipt: Receipt) -> str:
    """Return the seat's cost, or nothing if it could not be priced."""
    if receipt.cost_usd is None:
        return ""
    return money(receipt.cost_usd)


def seat_extras(receipt: Receipt) -> str:
    """List a seat's parts, attempts, cost and fallback, as far as they are worth a mention."""
    extras = []
    if receipt.parts > 1:
        extras.append(count(receipt.parts, "part"))
    if receipt.attempts > receipt.parts:
        extras.append(count(receipt.attempts, "attempt"))
    extras.append(seat_cost(receipt))
    if receipt.fallback:
        extras.append(f"{receipt.fallback} sat in")
    return join(*extras)
