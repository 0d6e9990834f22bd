"""Naming what an API said went wrong. The vendors and their imitators word the same fault in many ways."""

import json
import re
import textwrap
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from council.core.calls import Fault, Reason
from council.core.text import encodable

_MESSAGE_CHARS = 500

# These arrive under several statuses, so their words decide. Gemini says "quota" of a limit by the
# minute too, and only the name of the limit tells the two apart.
_BY_WORDS: dict[Reason, str] = {
    "quota": r"insufficient_quota|billing_(error|hard_limit)|credit balance|API usage limits|PerDay",
    "auth": r"API_KEY_INVALID|invalid_api_key",
    "prompt_too_large": (
        r"context_length_exceeded|exceed_context_size|prompt is too long|maximum (context|prompt) length"
        r"|exceeds the (context window|maximum number of tokens)"
    ),
    "refused": r"content_filter|content_policy|invalid_prompt|bio_policy|misalignment_policy",
}
_BY_STATUS: dict[int, Reason] = {
    401: "auth",
    402: "quota",
    403: "auth",
    408: "server_error",
    409: "server_error",
    413: "prompt_too_large",
    429: "rate_limited",
}
# An error inside a stream has no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


class Failure(Exception):
    """Ends an attempt with this fault."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message)
        self.fault = fault


def http_fault(host: str, status: int, headers: Mapping[str, str], body: object) -> Fault:
    return _fault(f"HTTP {status} from {host}", status, _error_in(body), headers)


def stream_fault(body: object) -> Fault:
    """An error that came after HTTP 200."""
    error = _error_in(body)
    code = str(error.get("code"))
    named = _STATUS_OF_TYPE.get(code) or _STATUS_OF_TYPE.get(str(error.get("type")), 500)
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else named
    return _fault("the stream ended in an error", status, error, {})


def refusal(words: str) -> Failure:
    return Failure(Fault("refused", f"the model refused: {brief(words)}", permanent=True))


def brief(text: object) -> str:
    """The start of what the far end said, in whole words: half a key would not be masked."""
    start = textwrap.shorten(str(text), _MESSAGE_CHARS, break_long_words=False, break_on_hyphens=False)
    return encodable(start)


def _fault(lead: str, status: int, error: Mapping[str, Any], headers: Mapping[str, str]) -> Fault:
    words = json.dumps(error)
    reason = _reason(status, words)
    said = brief(error.get("message") or error.get("detail") or (words if error else "no message"))
    if reason in ("rate_limited", "server_error"):
        return Fault(reason, f"{lead}: {said}", _retry_after(headers, words))
    return Fault(reason, f"{lead}: {said}", permanent=True)


def _reason(status: int, words: str) -> Reason:
    for reason, pattern in _BY_WORDS.items():
        if re.search(pattern, words):
            return reason
    return _BY_STATUS.get(status, "server_error" if status >= 500 else "crashed")


def _error_in(body: object) -> Mapping[str, Any]:
    if isinstance(body, list) and body:
        return _error_in(body[0])
    if isinstance(body, dict):
        return _error_in(body["error"]) if body.get("error") else body
    return {"message": str(body)} if body else {}


def _retry_after(headers: Mapping[str, str], words: str) -> float | None:
    header = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return float(header)
    if (date := parsedate_tz(header)) and date[0] <= 9999:
        return max(0.0, mktime_tz(date) - time.time())
    delay = re.search(r'"retryDelay": "(\d{1,9}(?:\.\d+)?)s"', words)  # Gemini's RetryInfo
    return float(delay[1]) if delay else None
