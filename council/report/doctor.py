"""The text of `council doctor`."""

from click import style

from council.core.checkup import Checkup, Health, ProbeResult
from council.report import words
from council.report.escape import one_line, plain
from council.report.table import columns

_OUTCOMES = {"clean": "passed", "silent": "nothing found", "confined": "not read"}


def checkup_text(checkup: Checkup) -> str:
    """Give each seat a heading, a row for each probe and any advice. The last line sums up."""
    rows: list[list[str]] = []
    for seat in checkup.seats:
        rows += map(_row, seat.results)
    aligned = columns(rows, right=(3, 4))  # across all the seats

    sections = []
    for seat in checkup.seats:
        lines = [_heading(seat)]
        for result in seat.results:
            lines.append(f"  {aligned.pop(0)}")
            if not result.ok:
                lines += _what_went_wrong(result)
        lines += [f"  {advice}." for advice in seat.advice]
        sections.append("\n".join(lines))
    return "\n\n".join([*sections, *checkup.notes, style(_summary(checkup), bold=True)]) + "\n"


def _heading(seat: Health) -> str:
    state = style("failed", fg="red")
    if seat.ok:
        state = style("ok", fg="green")
    version = None
    if seat.version:
        version = f"version {seat.version}"
    facts = words.join(words.seat_role(seat.probes[0].receipt), version, seat.model)
    return f"{style(seat.name, bold=True)}  {state}  {one_line(facts)}"


def _row(result: ProbeResult) -> list[str]:
    receipt = result.receipt
    outcome = _OUTCOMES.get(result.outcome, result.outcome)
    if result.outcome == "failed":
        outcome = words.seat_state(receipt)
    colour = "red"
    if result.ok:
        colour = "green"
    return [
        result.label,
        style(outcome, fg=colour),
        words.seat_exit(receipt),
        words.count(receipt.bytes, "byte"),
        words.duration(receipt.seconds),
        words.seat_extras(receipt),
    ]


def _what_went_wrong(result: ProbeResult) -> list[str]:
    receipt = result.receipt
    lines = []
    if receipt.evidence:
        lines.append(f"    {one_line(receipt.evidence)}")
    for finding in result.findings:
        lines.append(f"    {finding.severity} {one_line(finding.title)}")
    has_replied = receipt.bytes > 0 or receipt.exit_code is not None
    if receipt.transcript and has_replied:
        lines.append(f"    Its reply: {plain(receipt.transcript)}")
    return lines


def _summary(checkup: Checkup) -> str:
    total = words.count(len(checkup.seats), "seat")
    failed = [seat.name for seat in checkup.seats if not seat.ok]
    if failed:
        return f"{len(failed)} of {total} failed: {', '.join(failed)}."
    return f"{total} checked, none failed."
