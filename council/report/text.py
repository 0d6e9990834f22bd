"""The verdict for a terminal. A pipe hides the exit code, so the first and last lines give the verdict."""

import textwrap
from collections.abc import Iterator, Sequence

from click import style

from council.core.digest import short
from council.core.findings import Finding, Skipped
from council.core.verdict import Concern, Receipt, Verdict
from council.report import words
from council.report.escape import one_line, plain
from council.report.table import columns

COLOURS = {
    "PASS": "green",
    "FAIL": "red",
    "INCONCLUSIVE": "yellow",
    "STALE": "magenta",
    "blocking": "red",
    "disputed": "yellow",
    "advisory": "cyan",
    "waived": "magenta",
    "reviewed": "green",
    "fixed": "green",
    "dead": "red",
    "timed_out": "yellow",
    "cancelled": "yellow",
}


def render(verdict: Verdict, width: int = 100) -> str:
    word = style(verdict.verdict, fg=COLOURS[verdict.verdict], bold=True)
    pin = f"{word}  {short(verdict.diff_sha)}"
    only = f" ({words.PATTERN_CHECKS_ONLY})" if verdict.pattern_checks_only else ""
    ids = {"head": verdict.head, "base": verdict.base, "policy": verdict.policy_sha}
    facts = [f"{name} {short(sha)}" for name, sha in ids.items() if sha]
    rows = ["  ".join([*facts, f"run {verdict.run}"] if verdict.run else facts)]
    if verdict.run and len(rows[0]) > width:
        rows = ["  ".join(facts), f"run {verdict.run}"]
    sections = [
        [f"{pin}  {one_line(words.subject(verdict))}{only}", *(style(row, dim=True) for row in rows)],
        _titled("Since the last round", _changes(verdict)),
        _titled("Seats", _seats(verdict.seats, width)),
        *(list(_concern(concern, width)) for concern in verdict.concerns),
        _titled("Not reviewed", _skipped(verdict.not_reviewed)),
        _titled("Not checked by the rules", _skipped(verdict.unchecked)),
        _titled("Notes", [line for note in verdict.notes for line in _wrap(note, width, "  ", "    ")]),
        _titled("Unfinished", [line for gap in verdict.gaps for line in _wrap(gap, width, "  ", "    ")]),
        _titled("Next", _steps(verdict)),
        [f"{pin}  {one_line(words.outcome(verdict))}"],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _titled(title: str, lines: Sequence[str]) -> list[str]:
    return [style(title, bold=True), *lines] if lines else []


def _changes(verdict: Verdict) -> list[str]:
    rows = [
        (
            heading,
            concern.id,
            one_line(concern.title) + (f" ({streak})" if (streak := words.streak(concern)) else ""),
        )
        for heading, concerns in words.changes(verdict)
        for concern in concerns
    ]
    return [f"  {line}" for line in columns(rows)]


def _seats(receipts: Sequence[Receipt], width: int) -> list[str]:
    rows = [
        (
            one_line(each.name),
            style(words.seat_state(each), fg=COLOURS[each.state]),
            words.seat_role(each),
            "" if each.exit_code is None else f"exit {each.exit_code}",
            words.count(each.bytes, "byte"),
            words.duration(each.seconds),
            one_line(words.seat_extras(each)),
        )
        for each in receipts
    ]
    lines = []
    for receipt, row in zip(receipts, columns(rows, right=(4, 5)), strict=True):
        lines += [f"  {row}", *_wrap(receipt.evidence or "", width, "    ")]
    return lines


def _concern(concern: Concern, width: int) -> Iterator[str]:
    state = style(f"{concern.severity} {concern.state}", fg=COLOURS.get(concern.state), bold=True)
    place = one_line(words.place(concern.path, concern.line))
    yield "  ".join(filter(None, [style(concern.id, bold=True), state, place]))
    yield from (style(line, bold=True) for line in _wrap(concern.title, width, "  "))
    yield from (style(line, dim=True) for line in _wrap(words.standing(concern), width, "  "))
    if concern.state != "fixed":
        if concern.code:
            yield from (f"    {line}" for line in plain(concern.code).split("\n"))
        for finding in concern.findings:
            yield from _finding(finding, concern, width)
    for who, why in words.decisions(concern):
        yield from _wrap(f"{who}. {why}", width, "  ", "    ")


def _finding(finding: Finding, concern: Concern, width: int) -> Iterator[str]:
    place = words.place(finding.path, finding.line)
    elsewhere = place != words.place(concern.path, concern.line)
    tags = ", ".join(filter(None, [finding.severity, finding.rule, place if elsewhere else None]))
    title = "" if finding.title == concern.title else finding.title.removesuffix(".") + ". "
    said = f"{title}{finding.detail}".strip()
    yield from _wrap(f"{finding.seat} ({tags}){f': {said}' if said else ''}", width, "  ", "    ")
    if finding.quote and (finding.quote_found is False or elsewhere or not concern.code):
        flag = " (not found in the code)" if finding.quote_found is False else ""
        yield from _wrap(f"Quotes{flag}: {finding.quote.strip()}", width, "    ")
    if finding.fix:
        yield from _wrap(f"Fix: {finding.fix}", width, "    ")


def _skipped(files: Sequence[Skipped]) -> list[str]:
    return [f"  {one_line(each.path)} ({one_line(each.reason)})" for each in files]


def _steps(verdict: Verdict) -> list[str]:
    return [
        f"  {one_line(step.why)}" + (f": {style(plain(step.command), bold=True)}" if step.command else ".")
        for step in verdict.next_steps
    ]


def _wrap(text: str, width: int, indent: str, hanging: str | None = None) -> list[str]:
    lines: list[str] = []
    for paragraph in plain(text).split("\n"):
        lines += textwrap.wrap(
            paragraph,
            width,
            initial_indent=(hanging or indent) if lines else indent,
            subsequent_indent=hanging or indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return [plain(line) for line in lines]  # wrapping can bring a "::" to the start of a line
