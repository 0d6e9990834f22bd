"""Reading every finding that a model's reply holds, wherever and however it is written."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from council.core.findings import Finding, reaches
from council.core.patterns import lazy_pattern
from council.review.answers import read_answer
from council.review.findings import field_text, read_finding, read_severity
from council.review.fragments import concerns_called
from council.review.prose import Known, as_known
from council.review.question import OwnWords, Question, own_words
from council.review.salvage import Salvage

_QUOTED_FINDING_KEY = lazy_pattern(r"""["'](?:severity|title|priority)\\?["']""", re.I)
_EMPTY_FINDINGS = lazy_pattern(r"findings\W?: ?\[\s*\]", re.I)
_MEANS_FINDINGS = lazy_pattern("find|issue|bug|defect|problem|concern")
_KEYED_TEXT = lazy_pattern(r"""["']\w+["']\s*:\s*(?:"(?:\\.|[^"\n])*"?|'[^'\n]*')""")
_KEYED_SEVERITY = lazy_pattern(r"""(?:["'“”{,]|^)[-*\d. \t]{0,40}severity\W{1,9}P[0-3]""", re.I | re.M)
# A concern as `briefs.py` writes it into a prompt, and each of its findings.
_BRIEF = lazy_pattern(r"^COUNCIL-CONCERN (\S+)((?:\n  .*)+)", re.M)
_BRIEF_FINDING = lazy_pattern(
    r"^  Finding \((?P<severity>P[0-3])\) at (?P<path>.*?): (?P<title>.*)(?P<detail>(?:\n    .*)*)", re.M
)
_NOTES = {
    "unrated": "gave {findings} an unknown severity, which counts as block_on.",
    "salvaged": "sent a malformed reply, from which council salvaged {findings}.",
    "raw": "sent {findings} that could not be read, and council kept the raw text.",
}


class Reading(NamedTuple):
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]  # on those that were not simply read; each follows the seat's name


def read_findings(texts: Sequence[str], question: Question) -> Reading:
    """Return the findings in the texts of one attempt. One that several answers repeat counts once."""
    if question.role != "review":
        return Reading((), ())
    salvage = Salvage(question.block_on)
    counts: Counter[str] = Counter()
    findings: list[Finding] = []
    seen: set[Finding] = set()
    said = [own_words(text, question) for text in texts if text]
    prose: list[str] = []
    for words in said:
        for items in _well_formed_lists(words, salvage):
            first_of_answer = len(findings)
            for item in items:
                finding = read_finding(item, question.block_on)
                if finding in seen:
                    continue
                findings.append(finding)
                if read_severity(field_text(item, "severity")) is None:
                    counts["unrated"] += 1
            seen.update(findings[first_of_answer:])
        prose += _prose_left(words, salvage)

    listed = [*findings, *(salvaged.finding for salvaged in salvage.results())]
    salvage.from_prose("\n\n".join(prose), _known(listed, said, question))
    for salvaged, kind in dict.fromkeys(salvage.results()):
        if not any(_restates(finding, salvaged) for finding in seen):
            findings.append(salvaged)
            counts[kind] += 1
    return Reading(tuple(findings), _notes(counts))


def _well_formed_lists(words: OwnWords, salvage: Salvage) -> list[list[Mapping[str, Any]]]:
    """Return the well-formed findings of each whole answer, and hand all else in it to `salvage`."""
    lists = []
    for answer_text, answer in words.answers:
        if isinstance(answer.get("findings"), list):
            lists.append(_well_formed_items(answer, salvage))
        else:
            _salvage_without_list(answer_text, answer, salvage)
    return lists


def _prose_left(words: OwnWords, salvage: Salvage) -> Iterator[str]:
    """Salvage the broken JSON outside the whole answers, and yield the text that this leaves unread."""
    for stretch in words.rest if words.answers else ["\n".join(words.rest)]:
        may_be_json = not words.answers or _QUOTED_FINDING_KEY.search(stretch)
        if may_be_json and salvage.from_text(stretch):
            stretch = _KEYED_SEVERITY.sub("\n\n", _KEYED_TEXT.sub("\n\n", stretch))
        elif _EMPTY_FINDINGS.search(stretch):
            stretch = _KEYED_TEXT.sub("\n\n", stretch)
        yield stretch


def _known(listed: Sequence[Finding], said: Sequence[OwnWords], question: Question) -> Iterator[Known]:
    """Yield what prose may repeat: the listed findings, and the concerns that were asked about and replied to."""
    yield from map(as_known, listed)
    replies = {}
    for answers, rest in said:
        for id in concerns_called("open|fixed|withdrawn", "\n".join(rest)):
            replies[id] = ("", True)
        for _, answer in answers:
            for reply in read_answer(answer, question.role).earlier:
                replies[reply.id] = (reply.reason, reply.state != "open")
    for id, brief in _BRIEF.findall(question.prompt):
        if id in replies:
            reason, closed = replies[id]
            for found in _BRIEF_FINDING.finditer(brief):
                fields = found.groupdict() | {"fix": reason}
                yield as_known(read_finding(fields, question.block_on), id, closed)


def _well_formed_items(answer: Mapping[str, Any], salvage: Salvage) -> list[Mapping[str, Any]]:
    others = dict(answer)
    items: list[Mapping[str, Any]] = []
    for item in others.pop("findings"):
        if isinstance(item, dict) and field_text(item, "title"):
            items.append(item)
            salvage.from_other_value(list(item.values()))  # one finding may be nested in another
        else:
            salvage.from_findings(item)
    salvage.from_other_value(others)
    return items


def _salvage_without_list(text: str, answer: Mapping[str, Any], salvage: Salvage) -> None:
    """Save the findings of an answer whose `findings` is missing, or is not a list."""
    before = salvage.count
    others = {}
    for key, value in answer.items():
        if _MEANS_FINDINGS.search(key):
            salvage.from_findings(value)
        else:
            others[key] = value
    salvage.from_other_value(others)
    if salvage.count == before:
        salvage.from_text(text)


def _restates(finding: Finding, salvaged: Finding) -> bool:
    """Return whether a well-formed finding says all that a salvaged one does, which may be cut short."""
    return (
        finding.title.startswith(salvaged.title)
        and reaches(finding.severity, salvaged.severity)
        and salvaged.path in (None, finding.path)
        and salvaged.line in (None, finding.line)
    )


def _notes(counts: Counter[str]) -> tuple[str, ...]:
    notes = []
    for kind, note in _NOTES.items():
        if counts[kind] == 1:
            notes.append(note.format(findings="1 finding"))
        elif counts[kind]:
            notes.append(note.format(findings=f"{counts[kind]:,} findings"))
    return tuple(notes)
