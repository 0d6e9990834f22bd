"""A verdict as pull request comments: one summary, and a comment on the line of each blocking concern."""

from collections.abc import Sequence

from msgspec import structs

from council.core.digest import short
from council.core.text import size
from council.core.verdict import Concern, Verdict
from council.report import markdown, words
from council.report.escape import code_span, markdown_line, plain

MAX_BYTES = 65_000  # GitHub allows 65,536 characters
_LISTS = 6  # of seats, changes and the like, which together may take half the room


def summary(verdict: Verdict, room: int = MAX_BYTES) -> str:
    """At most `room` bytes. What blocks is shown in full for as long as there is room, and the rest folded."""
    share = room // (2 * _LISTS)

    def section(title: str, rows: str) -> str:
        return f"### {title}\n\n{_clip(rows, share)}" if rows else ""

    opening = [
        "#" + markdown.headline(structs.replace(verdict, reasons=tuple(map(_brief, verdict.reasons)))),
        _pins(verdict),
        _clip(markdown.bullets([*verdict.gaps, *verdict.notes]), share),
        _clip(markdown.seats(verdict.seats), share),
        section("Since the last round", markdown.changes(verdict)),
    ]
    closing = [
        section("Not reviewed", markdown.skipped(verdict.not_reviewed)),
        section("Not checked by the rules", markdown.skipped(verdict.unchecked)),
        section("Next", markdown.steps(verdict)),
    ]
    left = room - size(_join([*opening, *closing])) - 10
    return _join([*opening, _concerns(verdict.concerns, left), *closing])


def inline(concern: Concern) -> str:
    full = markdown.concern(structs.replace(concern, code=None))  # GitHub shows the code above it
    return plain(full if size(full) < MAX_BYTES // 2 else _line(concern))


def _pins(verdict: Verdict) -> str:
    ids = {"head": verdict.head, "base": verdict.base, "policy": verdict.policy_sha}
    parts = [markdown_line(words.subject(verdict))]
    parts += [f"{name} `{short(sha)}`" for name, sha in ids.items() if sha]
    parts += [words.money(verdict.cost_usd)] if verdict.cost_usd else []
    parts += [] if verdict.official else ["**advisory**: this is not the default branch's policy"]
    return " · ".join(parts)


def _concerns(concerns: Sequence[Concern], room: int) -> str:
    lines = [_line(each) for each in concerns]
    spare = room - size("\n".join(lines))
    shown: list[str] = []
    listed: list[str] = []
    for concern, line in zip(concerns, lines, strict=True):
        block = markdown.concern(concern)
        if not (concern.is_open or concern.waiver):
            block = _folded(concern, block)
        growth = size(block) + 2 - size(line)
        if growth <= spare:
            spare -= growth
            shown.append(block)
        else:
            listed.append(line)
    return _join([*shown, _clip("\n".join(listed), room - size(_join(shown)) - 2)])


def _folded(concern: Concern, block: str) -> str:
    # The blank lines make GitHub read what is inside as Markdown, for which it is escaped.
    return f"<details><summary>\n\n{_line(concern).removeprefix('- ')}\n\n</summary>\n\n{block}\n\n</details>"


def _line(concern: Concern) -> str:
    place = f" ({code_span(_brief(words.place(concern.path, concern.line)))})" if concern.path else ""
    label = markdown_line(f"{concern.id} {concern.severity} {concern.state}")
    return f"- **{label}:** {markdown_line(_brief(concern.title))}{place}"


def _clip(rows: str, room: int) -> str:
    """Whole rows only, so that no escape or code span is cut open."""
    if size(rows) <= room:
        return rows
    kept = rows.encode()[: max(room - 60, 0)].rpartition(b"\n")[0].decode()
    rest = rows.removeprefix(kept).strip().count("\n") + 1
    return f"{kept}\n\n…and {rest:,} more, in the full report.".lstrip()


def _brief(text: str) -> str:
    return text if len(text) <= 200 else f"{text[:199]}…"


def _join(blocks: Sequence[str]) -> str:
    return "\n\n".join(filter(None, blocks))
