"""Concerns as they are put to a seat: with their findings and their code, and with no seat's name."""

import random
from collections.abc import Iterator, Sequence

from council.core.findings import Finding
from council.core.text import size
from council.core.verdict import Concern
from council.review.visible import visible

_SHORTEST = 300  # bytes of a brief that are kept however tight the prompt is
_CLIPPED = "\n  [cut to fit]"


def briefs(concerns: Sequence[Concern], waived: Sequence[Concern] = (), room: int | None = None) -> str:
    """In shuffled order. With `room`, the longest are cut short so that all of them fit."""
    texts = sorted((_brief(concern, waived) for concern in concerns), key=size)
    for index, text in enumerate(texts):
        if room is None:
            break
        share = max(room // (len(texts) - index) - 2, _SHORTEST)
        if size(text) > share:
            texts[index] = text.encode()[: share - len(_CLIPPED)].decode(errors="ignore") + _CLIPPED
        room -= size(texts[index]) + 2
    return "\n\n".join(random.sample(texts, len(texts)))


def _brief(concern: Concern, waived: Sequence[Concern]) -> str:
    # Every line is indented, so that no seat's words can pose as a line of the protocol.
    body = visible("\n".join(_lines(concern, waived)))
    return f"COUNCIL-CONCERN {concern.id}\n" + "\n".join(f"  {line}" for line in body.split("\n"))


def _lines(concern: Concern, waived: Sequence[Concern]) -> Iterator[str]:
    if concern.appeal:
        yield f"The author's appeal: {concern.appeal.reason}"
    for finding in random.sample(concern.findings, len(concern.findings)):
        yield f"Finding ({finding.severity}) at {_place(finding)}: {finding.title}"
        if finding.detail:
            yield f"  {finding.detail}"
        if finding.quote:
            yield f"  It quotes{'' if finding.quote_found else ' (not found in the code)'}: {finding.quote}"
    if concern.code:
        yield f"The code that it cites, as it was when it was raised:\n{concern.code}"
    for each in random.sample(concern.answers, len(concern.answers)):
        yield f"A reviewer now calls it {each.answer.state}: {each.answer.reason}"
    if ruling := concern.ruling or concern.earlier_ruling:
        yield f"An earlier ruling: {ruling.ruling}. {ruling.reason}"
    for other in waived:
        if other.waiver and other.path == concern.path:
            yield f"A person waived another concern in this file ({other.title}): {other.waiver.reason}"


def _place(finding: Finding) -> str:
    return f"{finding.path or 'no file'}{f':{finding.line}' if finding.line else ''}"
