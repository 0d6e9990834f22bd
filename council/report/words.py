"""The wording that every kind of report shares. None of it is escaped yet."""

from collections import Counter

from council.core.verdict import Basis, Concern, Receipt, Verdict

PATTERN_CHECKS_ONLY = "pattern checks only"

_ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
_BASES: dict[Basis, str] = {
    "unanimous": "every model seat raised it",
    "no_adjudicator": "there is no adjudicator to lift it",
    "contested": "it awaits a usable ruling",
    "unconfirmed": "the seats that finished close it, but a required one did not finish",
    "carried": "no seat has closed it",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02d} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60:02d} min"


def money(usd: float) -> str:
    return f"${usd:.2f}" if usd >= 0.1 else f"${usd:.4f}"


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def subject(verdict: Verdict) -> str:
    return verdict.subject + (f", round {verdict.round}" if verdict.lane and verdict.run else "")


def outcome(verdict: Verdict) -> str:
    """The verdict's cause, in one line."""
    states = Counter(concern.state for concern in verdict.concerns)
    if verdict.verdict == "FAIL":
        cause = count(states["blocking"], "blocking concern")
    elif verdict.verdict == "PASS":
        seats = sum(each.role == "review" and each.state == "reviewed" for each in verdict.seats)
        rest = [f"{states[state]} {state}" for state in ("waived", "advisory") if states[state]]
        cause = ", ".join([f"cleared by {count(seats, 'seat')}" if seats else "no seat was asked", *rest])
    else:
        more = len(verdict.reasons) - 1
        cause = "".join(verdict.reasons[:1]).removesuffix(".") + (f", and {more} more" if more > 0 else "")
    return f"{cause} ({PATTERN_CHECKS_ONLY})" if verdict.pattern_checks_only else cause


def changes(verdict: Verdict) -> list[tuple[str, list[Concern]]]:
    """What changed since the last round, under headings. Nothing in a first round."""
    groups: dict[str, list[Concern]] = {
        heading: []
        for heading in ("fixed", "dismissed", "waived", "advisory", "still open", "come back", "new")
    }
    for concern in verdict.concerns if verdict.round > 1 else ():
        if concern.change == "closed":
            groups[concern.state].append(concern)
        elif concern.is_open:
            groups[concern.change.replace("_", " ")].append(concern)
    return [(heading, concerns) for heading, concerns in groups.items() if concerns]


def streak(concern: Concern) -> str:
    if concern.rounds_open < 2:
        return ""
    nth = _ORDINALS[concern.rounds_open - 2] if concern.rounds_open < 10 else f"{concern.rounds_open}th"
    return f"{nth} round running"


def standing(concern: Concern) -> str:
    """Who raised it, and why it stands as it does."""
    story = [f"raised by {', '.join(concern.seats)}", _BASES.get(concern.basis, ""), streak(concern)]
    return "; ".join(filter(None, [*story, "it has come back" if concern.change == "come_back" else ""]))


def decisions(concern: Concern) -> list[tuple[str, str]]:
    """What has been said about it since it was raised: who or what, and the reason."""
    said = [(f"{each.seat} says {each.answer.state}", each.answer.reason) for each in concern.answers]
    if concern.appeal:
        said.append((f"Appealed by {concern.appeal.by}", concern.appeal.reason))
    if concern.ruling:
        said.append((f"Ruling: {concern.ruling.ruling}", concern.ruling.reason))
    if concern.waiver:
        said.append((f"Waived by {concern.waiver.by} at {concern.waiver.at}", concern.waiver.reason))
    return said


def seat_state(receipt: Receipt) -> str:
    if receipt.state == "reviewed":
        return ("ruled" if receipt.role == "adjudicate" else "reviewed") + (
            " (reused)" if receipt.reused else ""
        )
    return f"dead ({receipt.reason})" if receipt.state == "dead" else receipt.state.replace("_", " ")


def seat_role(receipt: Receipt) -> str:
    role: str = "tool" if receipt.tool else receipt.scope
    role = f"{role} adjudicator" if receipt.role == "adjudicate" else role
    return role if receipt.required else f"{role}, optional"


def seat_extras(receipt: Receipt) -> str:
    extras = [
        count(receipt.parts, "part") if receipt.parts > 1 else "",
        count(receipt.attempts, "attempt") if receipt.attempts > receipt.parts else "",
        money(receipt.cost_usd) if receipt.cost_usd is not None else "",
        f"{receipt.fallback} sat in" if receipt.fallback else "",
    ]
    return ", ".join(filter(None, extras))
