"""The verdict as Markdown that can be pasted into a ticket, or handed to whoever fixes the change."""

from collections.abc import Iterator, Sequence

from council.core.digest import short
from council.core.findings import Finding, Skipped
from council.core.verdict import Concern, Receipt, Verdict
from council.report import words
from council.report.escape import code_block, code_span, markdown, markdown_line, plain


def render(verdict: Verdict) -> str:
    blocks = [
        headline(verdict),
        pins(verdict),
        section("Since the last round", changes(verdict)),
        section("Seats", seats(verdict.seats)),
        section("Concerns", "\n\n".join(map(concern, verdict.concerns))),
        section("Not reviewed", skipped(verdict.not_reviewed)),
        section("Not checked by the rules", skipped(verdict.unchecked)),
        section("Notes", bullets(verdict.notes)),
        section("Unfinished", bullets(verdict.gaps)),
        section("Next", steps(verdict)),
    ]
    return plain("\n\n".join(filter(None, blocks))) + "\n"


def headline(verdict: Verdict) -> str:
    return f"# {verdict.verdict} `{short(verdict.diff_sha)}`: {markdown_line(words.outcome(verdict))}"


def pins(verdict: Verdict) -> str:
    ids = {"Diff SHA": verdict.diff_sha, "Head": verdict.head, "Base": verdict.base}
    ids |= {"Policy": short(verdict.policy_sha), "Run": verdict.run}
    rows = [f"- {name}: {code_span(value)}" for name, value in ids.items() if value]
    cost = [f"- Cost: {words.money(verdict.cost_usd)}"] if verdict.cost_usd is not None else []
    return "\n".join([f"- Subject: {markdown_line(words.subject(verdict))}", *rows, *cost])


def section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body else ""


def changes(verdict: Verdict) -> str:
    return "\n".join(
        f"- **{heading.capitalize()}:** {each.id} {markdown_line(each.title)}"
        + (f" ({streak})" if (streak := words.streak(each)) else "")
        for heading, concerns in words.changes(verdict)
        for each in concerns
    )


def seats(receipts: Sequence[Receipt]) -> str:
    rows = [
        (
            each.name,
            words.seat_role(each),
            words.seat_state(each),
            "" if each.exit_code is None else str(each.exit_code),
            f"{each.bytes:,}",
            words.duration(each.seconds),
            ". ".join(filter(None, [words.seat_extras(each), each.evidence])),
        )
        for each in receipts
    ]
    head = ["| Seat | Scope | State | Exit | Bytes | Time | |", "|---|---|---|--:|--:|--:|---|"]
    return "\n".join([*head, *(f"| {' | '.join(map(markdown_line, row))} |" for row in rows)]) if rows else ""


def concern(item: Concern) -> str:
    place = f"{code_span(words.place(item.path, item.line))}, " if item.path else ""
    blocks = [
        f"### {item.id} {item.severity} {item.state}: {markdown_line(item.title)}",
        f"{place}{markdown_line(words.standing(item))}.",
    ]
    if item.state != "fixed":
        blocks += [code_block(item.code)] if item.code else []
        blocks += [block for finding in item.findings for block in _finding(finding, item)]
    blocks += [f"**{markdown_line(who)}.** {markdown_line(why)}" for who, why in words.decisions(item)]
    if item.ruling and item.ruling.quote and item.ruling.ruling != "upheld":
        blocks.append(code_block(item.ruling.quote))
    return "\n\n".join(blocks)


def skipped(files: Sequence[Skipped]) -> str:
    return "\n".join(f"- {code_span(each.path)} ({markdown_line(each.reason)})" for each in files)


def bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {markdown_line(line)}" for line in lines)


def steps(verdict: Verdict) -> str:
    return "\n".join(
        f"- {markdown_line(step.why)}" + (f": {code_span(step.command)}" if step.command else ".")
        for step in verdict.next_steps
    )


def _finding(finding: Finding, item: Concern) -> Iterator[str]:
    place = words.place(finding.path, finding.line)
    elsewhere = place != words.place(item.path, item.line)
    tags = [finding.severity, *map(code_span, filter(None, [finding.rule, place if elsewhere else None]))]
    title = "" if finding.title == item.title else f": {markdown_line(finding.title)}"
    yield f"**{markdown_line(finding.seat)}** ({', '.join(tags)}){title}"
    if finding.detail.strip():
        yield "\n".join(f"> {line}".rstrip() for line in markdown(finding.detail.strip()).split("\n"))
    if finding.quote and (finding.quote_found is False or elsewhere or not item.code):
        yield (
            "It quotes this, which is not found in the code:"
            if finding.quote_found is False
            else "It quotes:"
        )
        yield code_block(finding.quote)
    if finding.fix:
        yield (
            f"Fix:\n\n{code_block(finding.fix)}"
            if "\n" in finding.fix.strip()
            else f"Fix: {markdown_line(finding.fix)}"
        )
