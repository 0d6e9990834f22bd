"""An analyzer's SARIF, read as findings on the lines that a change touches."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

import msgspec

from council.core.calls import Fault
from council.core.diff import FileDiff
from council.core.findings import Finding, Scan, Severity, Skipped
from council.core.scratch import paths_in_export
from council.review.sarif_log import Artifact, Log, Message, Physical, Result, Rule, Run

_LEVELS: dict[str, Severity] = {"error": "P1", "warning": "P2", "note": "P3", "none": "P3"}
_NOT_DEFECTS = ("pass", "notApplicable", "informational")
_START = re.compile(r'\{\s*(?:"|\Z)')
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
_TITLE_LENGTH = 120

Changes = Mapping[str, Mapping[int, str]]  # the added lines of each path, by number


def read_sarif(text: str, files: Sequence[FileDiff]) -> Scan | Fault:
    """`suppressions` and `baselineState` are not read: the change could have written them itself."""
    runs = _read_runs(text)
    if isinstance(runs, Fault):
        return runs
    changes = {
        file.path: {line.new: line.text for line in file.lines() if line.sign == "+" and line.new}
        for file in files
        if file.status != "deleted"
    }
    findings = (_finding(result, run, changes) for run in runs for result in run.results or ())
    unchecked = {skipped.path: skipped for run in runs for skipped in _unchecked(run, changes)}
    return Scan(tuple(dict.fromkeys(filter(None, findings))), tuple(unchecked.values()))


def _read_runs(text: str) -> list[Run] | Fault:
    if not text.strip():
        return Fault("empty", "It printed no SARIF.")
    runs: list[Run] = []
    position = 0
    # Analyzers print banners and summaries around the log, and a wrapper may print several logs.
    while start := _START.search(text, position):
        try:
            value, position = json.JSONDecoder().raw_decode(text, start.start())
            runs += msgspec.convert(value, Log).runs or ()
        except json.JSONDecodeError as error:
            if _is_cut_off(error):
                return Fault("truncated", "Its SARIF is cut off.")
            return Fault("malformed", f"Its SARIF is not valid JSON: {error}")
        except (msgspec.ValidationError, ValueError, RecursionError) as error:
            return Fault("malformed", f"Its output is not valid SARIF: {error}")
    if not position:
        usage = re.search(r"^\s*usage:", text, re.IGNORECASE | re.MULTILINE)
        return Fault("usage_text" if usage else "malformed", "It printed text that is not SARIF.")
    if not runs:
        return Fault("incomplete", "Its output holds no SARIF run.")
    return next(filter(None, map(_failure, runs)), runs)


def _is_cut_off(error: json.JSONDecodeError) -> bool:
    rest = error.doc[error.pos :].strip()
    return error.msg.startswith("Unterminated") or re.fullmatch(r"[\w\\.+-]*", rest) is not None


def _failure(run: Run) -> Fault | None:
    tool = run.tool.driver.name
    for invocation in run.invocations:
        # By the standard, an error among these means that the run failed, whatever its flag says.
        errors = [note.message.text for note in invocation.notifications if note.level == "error"]
        if errors or not invocation.execution_successful:
            return Fault("incomplete", f"{tool} says that its run failed. {' '.join(errors[:3])}".strip())
    if run.results is None:
        return Fault("incomplete", f"{tool} gave no list of results, so it did not run.")
    return None


def _unchecked(run: Run, changes: Changes) -> Iterator[Skipped]:
    """The changed files that the analyzer warns it had trouble with."""
    for note in (note for invocation in run.invocations for note in invocation.notifications):
        if note.level == "warning":
            located = {_path(place.physical_location, run, changes) for place in note.locations}
            for path in changes:
                if path in located or re.search(rf"(?<!\S){re.escape(path)}(?![\w./-])", note.message.text):
                    yield Skipped(path, _first_line(note.message.text))


def _finding(result: Result, run: Run, changes: Changes) -> Finding | None:
    place = _place(result, run, changes)
    if place is None or result.kind in _NOT_DEFECTS:
        return None
    path, line = place
    rule = run.rule_of(result)
    message = _text(result.message, rule) or rule.short_description.text or rule.id
    about = rule.full_description.text or rule.short_description.text
    title = _first_line(message)
    parts = (message if message != title else "", about if about != message else "", rule.help_uri)
    return Finding(
        severity=_severity(result, rule),
        title=title,
        detail="\n\n".join(filter(None, parts)),
        path=path,
        line=line,
        quote=changes[path][line].rstrip("\r") if path and line else None,
        fix=next((fix.description.text for fix in result.fixes if fix.description.text), None),
        rule=result.rule_id or rule.id or run.tool.driver.name,
    )


def _place(result: Result, run: Run, changes: Changes) -> tuple[str | None, int | None] | None:
    """Where the result meets the change. One that names no file cannot be shown to lie outside it."""
    places = [location.physical_location for location in result.locations]
    places = [place for place in places if place.artifact_location != Artifact()]
    if not places:
        return None, None
    for place in places:
        if (path := _path(place, run, changes)) is None:
            continue
        first = place.region.start_line
        if not first:
            return path, None
        last = max(first, place.region.end_line or first)
        if last > first and place.region.end_column == 1:
            last -= 1  # the end is exclusive, so the region holds nothing of that line
        if line := next((line for line in changes[path] if first <= line <= last), None):
            return path, line
    return None


def _path(place: Physical, run: Run, changes: Changes) -> str | None:
    uri = re.sub(r"^file:(//[^/]*)?", "", run.uri_of(place.artifact_location), flags=re.IGNORECASE)
    # Some analyzers do not encode their paths, so a `%` or a backslash may be part of the name.
    for spelling in (unquote(uri), uri, unquote(uri).replace("\\", "/"), uri.replace("\\", "/")):
        path = posixpath.normpath(spelling)
        if path in changes:
            return path
        if exports := paths_in_export(path):
            candidates = exports
        elif _ABSOLUTE.match(path):
            # The root is unknown, as in a container. A stray result is better than a lost one.
            candidates = [path[at.end() :] for at in re.finditer("/", path)]
        else:
            continue
        if found := next((candidate for candidate in candidates if candidate in changes), None):
            return found
    return None


def _severity(result: Result, rule: Rule) -> Severity:
    level = _LEVELS[result.level or rule.default_configuration.level]
    scored = _scored(result.properties) or _scored(rule.properties)
    return min(level, scored or level)


def _scored(properties: Mapping[str, Any]) -> Severity | None:
    """The severity of a `security-severity` score, in the bands that GitHub gives it."""
    try:
        score = float(properties["security-severity"])
    except (KeyError, TypeError, ValueError):
        return None
    return "P0" if score >= 9 else "P1" if score >= 7 else "P2" if score >= 4 else "P3"


def _text(message: Message, rule: Rule) -> str:
    text = message.text or rule.message_strings.get(message.id, Message()).text or message.markdown
    arguments = {f"{{{number}}}": argument for number, argument in enumerate(message.arguments)}
    return re.sub(r"\{\d+\}", lambda slot: arguments.get(slot[0], slot[0]), text).strip()


def _first_line(text: str) -> str:
    line = text.strip().partition("\n")[0].strip() or "(no message)"
    if len(line) <= _TITLE_LENGTH:
        return line
    # Cut between words: half of a token would no longer be recognised, and so not be masked.
    return line[:_TITLE_LENGTH].rpartition(" ")[0] + "…"
