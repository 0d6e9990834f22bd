"""Saving the findings that stand anywhere but in a valid list of findings.

Salvage only adds findings. It never makes an attempt a review: a repair library will close
`{"findings": [` into a valid, clean answer.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import structs

from council.core.findings import Finding
from council.review.extract import find_objects
from council.review.findings import (
    FIELDS,
    SEVERITY_LABEL,
    BlockOn,
    as_text,
    field_text,
    read_finding,
    read_severity,
    shorten,
)
from council.review.fragments import Fragment, finding_fragments, stated_severity
from council.review.prose import Known, means_nothing, only_repeats, passages
from council.review.repair import Repairer

_MAX_FINDINGS = 200
_MAX_READ = 500_000  # characters of broken text in one reply
_MAX_RAW = 8000
_MAX_TITLE = 120

Kind = Literal["salvaged", "raw"]  # a raw one could not be read, so its detail is the text that the seat sent


class Salvaged(NamedTuple):
    finding: Finding
    kind: Kind


class Salvage:
    """Collects what can be saved from one reply, within limits on the work."""

    def __init__(self, block_on: BlockOn) -> None:
        self._block_on = block_on
        self._saved: list[Salvaged] = []
        self._read = 0
        self._repairer = Repairer()
        self._left_unread = False

    @property
    def count(self) -> int:
        return len(self._saved)

    @property
    def _is_full(self) -> bool:
        return self.count > _MAX_FINDINGS

    def results(self) -> list[Salvaged]:
        """Return what was saved. If a limit cut the work short, one blocking finding stands for the rest."""
        if not self._is_full and not self._left_unread:
            return list(self._saved)
        rest = Finding(
            severity=self._block_on(None),
            title="The reply holds more malformed findings than can be read",
            detail="The rest are in the seat's transcript.",
        )
        return [*self._saved[:_MAX_FINDINGS], Salvaged(rest, "raw")]

    def from_findings(self, value: object) -> None:
        """Save a value that was given as findings, whatever its shape."""
        waiting = [value]
        while waiting and not self._is_full:
            item = waiting.pop()
            if isinstance(item, dict) and _has_finding_keys(item):
                self._save_object(item)
                self.from_other_value(_children(item))
            elif _holds_containers(item):
                waiting.extend(reversed(_children(item)))
            elif not isinstance(item, str) or not self.from_text(item):
                self._save_unkeyed(item)

    def from_other_value(self, value: object) -> None:
        """Save the objects in a value that are plainly findings."""
        waiting = [value]
        while waiting and not self._is_full:
            item = waiting.pop()
            if isinstance(item, dict) and _is_plainly_a_finding(item):
                self._save_object(item)
            waiting.extend(reversed(_children(item)))

    def from_text(self, text: str) -> bool:
        """Save the findings in broken JSON. Return whether there were any."""
        before = self.count
        text = self._within_limit(text)
        broken_parts = []
        position = 0
        for start, end, value in find_objects(text, strict=False):
            if value is not None and _is_plainly_a_finding(value):
                self.from_other_value(value)
                broken_parts.append(text[position:start])
                position = end
        broken_parts.append(text[position:])
        for fragment in finding_fragments("\n".join(broken_parts)):
            if self._is_full:
                break
            self._save_fragment(fragment)
        return self.count > before

    def from_prose(self, text: str, known: Iterable[Known]) -> None:
        """Save each passage such as "P1: total() skips the first item", unless it only repeats what is known."""
        if SEVERITY_LABEL.search(text, _MAX_READ):
            self._left_unread = True
        found = list(dict.fromkeys(passages(text[:_MAX_READ])))
        known = list(known) if found else []  # most replies have no prose to compare
        for index, passage in enumerate(found):
            if self._is_full:
                break
            if index >= _MAX_FINDINGS or not only_repeats(passage, known):
                self._save_raw(Finding(severity=passage.severity, title=""), as_text(passage.text))

    def _within_limit(self, text: str) -> str:
        room = max(_MAX_READ - self._read, 0)
        self._read += len(text)
        rest = text[room:].lower()
        if "severity" in rest or "title" in rest:
            self._left_unread = True
        return text[:room]

    def _save_object(self, item: Mapping[str, Any]) -> None:
        finding = read_finding(item, self._block_on)
        if finding.title:
            self._saved.append(Salvaged(finding, "salvaged"))
        elif _says_something(item):
            self._save_raw(finding, as_text(item))

    def _save_unkeyed(self, value: object) -> None:
        if _says_something(value):
            text = as_text(value)
            label = min(SEVERITY_LABEL.findall(text), default="")
            self._save_raw(read_finding({"severity": label}, self._block_on), text)

    def _save_fragment(self, fragment: Fragment) -> None:
        """Save what the library makes of the fragment. Keep the raw text if it drops a field."""
        item = self._repairer.repair(fragment.body)
        finding = read_finding(item | {"severity": stated_severity(fragment)}, self._block_on)
        fields_read = {field for field, keys in FIELDS.items() if not item.keys().isdisjoint(keys)}
        if finding.title and fragment.fields <= fields_read:
            self._saved.append(Salvaged(finding, "salvaged"))
        else:
            self._save_raw(finding, as_text(fragment.text))

    def _save_raw(self, finding: Finding, text: str) -> None:
        opening = (finding.title or finding.detail or text).strip()[:_MAX_RAW]
        title = shorten(" ".join(opening.split()), _MAX_TITLE)
        finding = structs.replace(finding, title=title, detail=shorten(text.strip(), _MAX_RAW))
        self._saved.append(Salvaged(finding, "raw"))


def _has_finding_keys(item: Mapping[str, Any]) -> bool:
    return not item.keys().isdisjoint(FIELDS["severity"] + FIELDS["title"] + FIELDS["detail"])


def _is_plainly_a_finding(item: Mapping[str, Any]) -> bool:
    """Return whether an object outside `findings` is a finding, and not a log line or a word on a concern."""
    if as_text(item.get("id")).lower().startswith("c-") and item.keys() & {"state", "status", "ruling"}:
        return False
    severity = field_text(item, "severity")
    if "severity" not in item and not SEVERITY_LABEL.search(severity):
        return False
    return "title" in item or bool(read_severity(severity) and field_text(item, "detail"))


def _children(value: object) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list):
        return value
    return []


def _holds_containers(value: object) -> bool:
    return any(isinstance(child, dict | list) for child in _children(value))


def _says_something(value: object) -> bool:
    """Return whether the value holds more than blanks, numbers and words such as "none"."""
    for item in _children(value) or [value]:
        if isinstance(item, dict | list) and item:
            return True
        if isinstance(item, str) and not means_nothing(item):
            return True
    return False
