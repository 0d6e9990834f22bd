"""Reads JUnit XML reports. The change's own code writes them, so nothing in them is trusted."""

import codecs
import os
import re
import stat
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

MAX_REPORT_BYTES = 64 * 2**20  # for all the reports of one run together

# Addresses, durations and long numbers differ between two runs that fail for one reason.
_VOLATILE = re.compile(
    r"0x[0-9a-f]+|\b[0-9a-f-]{12,}\b|\d+(\.\d+)? ?m?s\b|\d{5,}|(?<=\w:)\d+|(?<=line )\d+", re.IGNORECASE
)
_ERROR_CLASS = re.compile(r"\b(assert\b|\w*(Error|Exception)\b)")
_MESSAGE_CHARS = 300
# Colour codes and other control characters, raw or as references. Some runners write them, and XML allows neither.
_NOT_XML = re.compile(
    rb"(?:\x1b|&#27;|&#x1[bB];)(?:\[[0-9;]*[A-Za-z])?|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:[0-8]|1[124-9]|2\d|3[01]);"
)

_FAILED, _RETRIED = ("failure", "error"), ("flakyFailure", "flakyError")

Status = Literal["passed", "failed", "skipped"]


class UnusableReport(Exception):
    """The report cannot be read. The message says why, as the end of a sentence about the report."""


class Case(NamedTuple):
    """One test in a report."""

    id: str  # unique in its run, and the same in the next
    name: str
    places: tuple[str, ...]  # what the report says of where the test is: its file, class and suite
    status: Status
    message: str = ""  # why it failed or was skipped, in brief
    text: str = ""  # the same in full
    type: str = ""  # the class of the error, where the runner gives it apart
    is_error: bool = False  # the report has <error> for it, as for a test that could not be set up
    was_retried: bool = False  # it passed only when the runner tried it again; the rest is of its failure

    @property
    def suite(self) -> str:
        return self.places[-1]

    @property
    def cause(self) -> str:
        """Why the test failed, in words that are the same whenever it fails in that way."""
        words = self.message.partition("\n")[0]
        if words == "collection failure":  # pytest's word for every file that cannot be loaded
            words = self.text.rpartition("\n")[2]
        elif " " not in words:  # a bare "Failed" or "AssertionError" says too little
            words = f"{words} {self.text}"
        return _VOLATILE.sub("#", " ".join(words.split())[: 4 * _MESSAGE_CHARS])[:_MESSAGE_CHARS]

    @property
    def kind_of_error(self) -> str:
        """The class of the error, with one word for every kind of failed check."""
        error = _ERROR_CLASS.search(f"{self.type} {self.cause}")
        if error is None:  # Go and Rust name no class for a failed check
            return "error" if self.is_error else "assertion"
        return "assertion" if error[0].lower().startswith("assert") else error[0]

    @property
    def reason(self) -> str:
        """Why it was skipped. For a whole file, pytest has that only in the text."""
        return self.text if self.message == "collection skipped" else self.message


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str, system: str) -> None:
        raise UnusableReport("has a DOCTYPE, which is refused")


def read_reports(files: Sequence[Path], *, exited_0: bool = False, scratch: str = "") -> list[Case]:
    """Return the tests of all the files, whose paths must be real ones. Raises UnusableReport.

    `scratch` is the folder of the copies. Their paths are left out, since they differ from run to run.
    """
    cases: list[Case] = []
    room = MAX_REPORT_BYTES
    for file in files:
        data = read_regular_file(file, room)
        room -= len(data)
        if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = _NOT_XML.sub(b"", data)
        if scratch:
            data = re.sub(re.escape(os.fsencode(scratch)) + rb"[/\\]\w+", b".", data)
        cases += _without_retries(parse(data)) if exited_0 else parse(data)
    return _with_unique_ids(cases)


def parse(data: bytes) -> list[Case]:
    """Return the tests of one report, in its order. Two of them may share an id."""
    parser = ElementTree.XMLParser(target=_Builder())
    try:
        parser.feed(data)
        root = parser.close()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UnusableReport(f"is not valid XML ({error})") from None
    if root.tag not in ("testsuites", "testsuite"):
        raise UnusableReport(f"is not JUnit XML: it starts with <{root.tag[:40]}>")
    cases = []
    counts_failures = False
    for suite in root.iter():
        if suite.tag not in ("testsuites", "testsuite"):
            continue
        if suite.get("failures", "").strip("0 "):
            counts_failures = True
        for element in suite.findall("testcase"):
            cases.append(_case(element, suite))
        if _child(suite, *_FAILED) is not None:  # the suite could not be set up
            cases.append(_case(suite, suite))
    if counts_failures and not any(element.tag in _FAILED + _RETRIED for element in root.iter()):
        raise UnusableReport("counts failures, but names no test that failed")
    return cases


def read_regular_file(file: Path, room: int) -> bytes:
    """Return the bytes of a file that the tests wrote, if it has at most `room`. Raises UnusableReport."""
    try:
        status = file.lstat()
        if not stat.S_ISREG(status.st_mode) or Path(os.path.realpath(file)) != file:
            raise UnusableReport("is not a regular file, or is reached through a symlink")
        if status.st_size > room:
            raise UnusableReport(f"is larger than {MAX_REPORT_BYTES >> 20} MB")
        return file.read_bytes()
    except OSError as error:
        raise UnusableReport(f"cannot be read ({error.strerror})") from None


def _case(element: ElementTree.Element, suite: ElementTree.Element) -> Case:
    name = element.get("name", "")
    classname = element.get("classname", "")
    # For a file that cannot be loaded, pytest gives no class and puts the module in the name.
    places = (element.get("file", ""), classname or name, suite.get("file", ""), suite.get("name", ""))
    id = name
    if classname and classname != name:
        id = f"{classname}::{name}"

    ways: list[tuple[Status, ElementTree.Element | None]] = [
        (
            "skipped",
            element.find("skipped[@type='todo']"),
        ),  # node:test also gives its failure, and counts none
        ("failed", _child(element, *_FAILED)),
        ("skipped", element.find("skipped")),
        ("passed", _child(element, *_RETRIED)),
    ]
    for status, why in ways:
        if why is not None:
            said = why.get("message", "").strip(), (why.text or "").strip(), why.get("type", "")
            return Case(id, name, places, status, *said, why.tag == "error", was_retried=status == "passed")
    if element.get("status") in ("disabled", "notrun", "skipped"):
        return Case(id, name, places, "skipped")
    return Case(id, name, places, "passed")


def _child(element: ElementTree.Element, *tags: str) -> ElementTree.Element | None:
    return next((child for child in element if child.tag in tags), None)


def _without_retries(cases: list[Case]) -> list[Case]:
    """Make one test of the attempts at it, where the last has passed. Only exit code 0 shows that they are such."""
    last = {(case.id, case.places): case for case in cases}
    failures = {
        (case.id, case.places): case
        for case in cases
        if case.status == "failed" and last[case.id, case.places].status == "passed"
    }
    retried = [case._replace(status="passed", was_retried=True) for case in failures.values()]
    return [case for case in cases if (case.id, case.places) not in failures] + retried


def _with_unique_ids(cases: list[Case]) -> list[Case]:
    """Number the tests that share a name, so that one's pass cannot stand for another's failure."""
    seen: Counter[str] = Counter()
    unique = []
    for case in cases:
        seen[case.id] += 1
        if seen[case.id] > 1:
            case = case._replace(id=f"{case.id} (number {seen[case.id]})")
        unique.append(case)
    return unique
