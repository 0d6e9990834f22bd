"""What a short report picks out of a verdict, so that it says each thing once. Text and Markdown share it."""

import re
from typing import NamedTuple

from msgspec import structs

from council.core.findings import Finding
from council.core.verdict import Concern, Step, Verdict
from council.report import words

_CONTEXT_LINE = re.compile(r"^ +\d+ \|.*\n?", re.M)  # the line that an excerpt cites starts with ">"
_CONCERN_ID = re.compile(r"\bC-[0-9a-f]+\b")
_CHANGES = ("dismissed", "waived", "advisory", "still open", "come back", "new")


class Change(NamedTuple):
    """A row of "Since the last round"."""

    heading: str
    ids: str
    title: str = ""


def main_finding(concern: Concern) -> Finding:
    """Return the finding that speaks for a concern: its first, with another's detail or fix if it has none."""
    main = Finding(severity=concern.severity, title=concern.title)
    for finding in reversed(concern.findings):
        main = structs.replace(
            finding, detail=finding.detail.strip() or main.detail, fix=finding.fix or main.fix
        )
    return main


def other_places(concern: Concern) -> list[str]:
    """Return the places that a concern's findings name, besides its own. Once its line has moved, none holds."""
    own = words.place(concern.path, concern.line)
    places = dict.fromkeys(words.place(finding.path, finding.line) for finding in concern.findings)
    return [place for place in places if place not in (own, "")] if own in places else []


def excerpt_age(concern: Concern) -> str:
    """Return a label for an excerpt of code that has changed since, or nothing if it is the present code."""
    if not concern.code_outdated:
        return ""
    if concern.code_round:
        return f"The code as it was in round {concern.code_round}:"
    return "The code as it was when this was raised:"


def cited_code(concern: Concern) -> str:
    """Return a concern's excerpt without the lines of context around the one that it cites."""
    return _CONTEXT_LINE.sub("", concern.code or "").rstrip("\n")


def remarks(concern: Concern) -> list[words.Remark]:
    """Return what was said about an open concern, with one reason for all the seats that answered alike."""
    seats: dict[str, list[str]] = {}
    reasons: dict[str, str] = {}
    for reply in concern.answers:
        state: str = reply.answer.state
        seats.setdefault(state, []).append(reply.seat)
        reasons[state] = reasons.get(state) or reply.answer.reason
    said = []
    for state, names in seats.items():
        verb = "says"
        if len(names) > 1:
            verb = "say"
        said.append(words.Remark(f"{', '.join(names)} {verb} {state}", reasons[state]))
    return said + words.decisions(concern)


def why_lifted(concern: Concern) -> str:
    """Say whose waiver or which ruling keeps a concern from blocking. A fixed one needs no reason."""
    if concern.waiver:
        return f"Waived by {concern.waiver.by}: {concern.waiver.reason}"
    if concern.ruling and concern.state != "fixed":
        return f"Ruling: {concern.ruling.reason}"
    return ""


def open_concerns(verdict: Verdict) -> list[Concern]:
    """Return the concerns that stand in the way of a pass."""
    concerns = []
    for concern in verdict.concerns:
        if concern.is_open:
            concerns.append(concern)
    return concerns


def lifted_concerns(verdict: Verdict) -> list[Concern]:
    """Return the concerns that do not block, less the fixed ones that `changes` lists."""
    lifted = []
    for concern in verdict.concerns:
        if not concern.is_open and _change_heading(verdict, concern) != "fixed":
            lifted.append(concern)
    return lifted


def changes(verdict: Verdict) -> list[Change]:
    """List what changed since the last round.

    A fixed concern gets a row with its title. The others are described elsewhere, so their ids share a row.
    """
    rows = []
    ids: dict[str | None, list[str]] = {}
    for concern in verdict.concerns:
        heading = _change_heading(verdict, concern)
        if heading == "fixed":
            rows.append(Change(heading, concern.id, concern.title))
        else:
            ids.setdefault(heading, []).append(concern.id)
    for heading in _CHANGES:
        if heading in ids:
            rows.append(Change(heading, ", ".join(ids[heading])))
    return rows


def _change_heading(verdict: Verdict, concern: Concern) -> str | None:
    if verdict.round == 1:
        return None
    if concern.change == "closed":
        return concern.state
    if concern.is_open:
        return concern.change.replace("_", " ")
    return None


def step_lines(verdict: Verdict, *, verbose: bool) -> list[list[Step]]:
    """Group the next steps by line. Unless `verbose`, one appeal and one waiver stand for all, on one line."""
    lines = []
    examples: dict[str, Step] = {}
    for step in verdict.next_steps:
        if verbose or step.kind != "contest":
            lines.append([step])
        elif step.command:
            examples.setdefault(_CONCERN_ID.sub("", step.command), step)
    if examples:
        lines.append(list(examples.values()))
    return lines
