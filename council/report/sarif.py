"""A verdict as SARIF 2.1.0, within what GitHub's code scanning requires."""

import json
from collections import Counter
from typing import Any
from urllib.parse import quote

from council import __version__
from council.core.digest import digest
from council.core.policy import POLICY_FILE
from council.core.verdict import Concern, Verdict
from council.report import words
from council.report.escape import json_text

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"blocking": "error", "disputed": "warning", "advisory": "note", "waived": "note"}
_MODEL_RULE = "review"


def render(verdict: Verdict) -> str:
    concerns = [concern for concern in verdict.concerns if concern.state in _LEVELS]
    run = {
        "tool": {
            "driver": {
                "name": "council",
                "version": __version__,
                "rules": [_rule(rule) for rule in sorted({_MODEL_RULE, *map(_rule_id, concerns)})],
            }
        },
        "automationDetails": {"id": "council/"},
        "invocations": [
            {
                "executionSuccessful": is_whole(verdict),
                "toolExecutionNotifications": [
                    {"level": "error", "message": {"text": reason}}
                    for reason in dict.fromkeys(() if is_whole(verdict) else verdict.reasons)
                ],
            }
        ],
        "results": [_result(concern, mark) for concern, mark in _fingerprinted(concerns)],
        "properties": {key: getattr(verdict, key) for key in ("verdict", "diff_sha", "policy_sha", "head")}
        | {"outcome": words.outcome(verdict)},
    }
    return json_text(json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)) + "\n"


def is_whole(verdict: Verdict) -> bool:
    """Whether a missing result means that nothing was found."""
    return verdict.verdict in ("PASS", "FAIL") and not verdict.gaps


def _rule_id(concern: Concern) -> str:
    return min((finding.rule for finding in concern.findings if finding.rule), default=_MODEL_RULE)


def _rule(rule: str) -> dict[str, Any]:
    text = "A defect that a model seat found" if rule == _MODEL_RULE else f"The analyzer rule {rule[:200]}"
    return {
        "id": rule,
        "shortDescription": {"text": text},
        "fullDescription": {"text": f"{text}."},
        "help": {"text": "Fix it, or answer it with `council appeal` or `council waive`."},
    }


def _fingerprinted(concerns: list[Concern]) -> list[tuple[Concern, str]]:
    """By the code that is cited: a model words the same defect differently each time, and lines move."""
    seen: Counter[str] = Counter()
    marked = []
    for concern in sorted(concerns, key=lambda each: (each.path or "", each.line or 0)):
        quotes = (" ".join(finding.quote.split()) for finding in concern.findings if finding.quote)
        place = digest(_rule_id(concern), concern.path, next(quotes, concern.line))[:16]
        seen[place] += 1
        marked.append((concern, f"{place}:{seen[place]}"))
    return marked


def _result(concern: Concern, fingerprint: str) -> dict[str, Any]:
    line = max(concern.line or 1, 1)
    details = dict.fromkeys(finding.detail for finding in concern.findings if finding.detail)
    text = "\n\n".join([f"{concern.id} {concern.severity}: {concern.title}", *details])
    # Code scanning drops a result with no location, so one about the whole change stands on the policy.
    artifact = {"uri": quote((concern.path or POLICY_FILE).lstrip("/"), errors="backslashreplace")}
    result = {
        "ruleId": _rule_id(concern),
        "level": _LEVELS[concern.state],
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},  # brackets make links in SARIF
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": artifact,
                    "region": {"startLine": line, "endLine": line},
                }
            }
        ],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        "properties": {key: getattr(concern, key) for key in ("id", "severity", "state", "seats")},
    }
    if concern.state == "waived" and concern.waiver:
        justification = f"{concern.waiver.by}: {concern.waiver.reason}"
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result
