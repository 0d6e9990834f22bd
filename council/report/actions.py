"""A verdict in the forms that a GitHub Actions runner reads: annotations, the step summary and outputs."""

import uuid
from collections.abc import Iterator, Mapping

from council.core.digest import short
from council.core.verdict import Verdict
from council.report import comment, words
from council.report.escape import plain

_SUMMARY_BYTES = 1_000_000  # GitHub allows 1 MiB
_MESSAGE_CHARACTERS = 4000
_PER_LEVEL = 10
_LEVELS = {"error": "blocking", "warning": "disputed", "notice": "advisory"}


def step_summary(verdict: Verdict) -> str:
    return comment.summary(verdict, _SUMMARY_BYTES) + "\n"


def annotations(verdict: Verdict) -> Iterator[str]:
    for level, state in _LEVELS.items():
        lines = []
        if level == "error" and verdict.verdict in ("INCONCLUSIVE", "STALE"):
            title = f"{verdict.verdict} {short(verdict.diff_sha)}"
            lines.append(command(level, "\n".join(verdict.reasons), title=title))
        for concern in (each for each in verdict.concerns if each.state == state):
            message = "\n".join([concern.title, *(finding.detail for finding in concern.findings[:1])])
            title = f"{concern.id} {concern.severity} {words.standing(concern)}"
            lines.append(command(level, message, file=concern.path, line=concern.line, title=title))
        yield from lines[:_PER_LEVEL]


def command(name: str, message: str, **properties: str | int | None) -> str:
    """A workflow command on one line, whatever the message and properties hold."""
    pairs = ",".join(
        f"{key}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{name} {pairs}".rstrip() + f"::{_escape(message.strip()[:_MESSAGE_CHARACTERS])}"


def outputs(values: Mapping[str, str]) -> str:
    end = uuid.uuid4().hex
    return "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in values.items())


def _escape(text: str) -> str:
    return plain(text).replace("%", "%25").replace("\n", "%0A")
