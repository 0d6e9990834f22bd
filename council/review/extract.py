"""Finding the answer objects in a seat's text. JSON is never repaired."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_KEYS = ("marks", "complete", "findings", "earlier", "rulings")
_OPENING = re.compile(
    r"""\{\s*(?:["']?(?:marks|complete|summary|findings|earlier|rulings)["']?\s*:|"|\Z)""", re.I
)
_ANSWER_KEY = re.compile(r"""["']?\b(?:marks|complete|summary|findings|earlier|rulings)["']?\s*:""", re.I)
_CUT_KEY = re.compile(r"""\{\s*(?:"\w*"?\s*)?\Z""")
_MOST_FAILURES = 2000  # a failed parse can cost a pass over the text


class Found(NamedTuple):
    """An answer object. A broken one has no `value`, and `pieces` are the whole objects inside it."""

    value: dict[str, Any] | None
    text: str
    pieces: list[dict[str, Any]]
    cut: bool = False  # the text ends inside it


class _RepeatedKey(ValueError):
    """A second `findings` would silently replace the first."""


def _fold_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    folded = {key.lower(): value for key, value in pairs}
    if len(folded) < len(pairs):
        raise _RepeatedKey
    return folded


_DECODER = json.JSONDecoder(object_pairs_hook=_fold_keys)


def find_answers(text: str) -> list[Found]:
    """Every object that is an answer or sets out to be one, in order."""
    found: list[Found] = []
    starts: list[int] = []
    for start, end, value in _objects(text):
        if value is not None and any(key in value for key in _KEYS):
            found.append(Found(value, text[start:end], []))
        elif value is None and _sets_out_to_answer(text, start, end):
            found.append(Found(None, "", [], cut=end >= len(text.rstrip().removesuffix("```").rstrip())))
        else:
            if value is not None and found and found[-1].value is None:
                found[-1].pieces.append(value)
            continue
        starts.append(start)
    return [
        each if each.value is not None else each._replace(text=text[start:end])
        for each, start, end in zip(found, starts, [*starts[1:], len(text)], strict=False)
    ]


def _sets_out_to_answer(text: str, start: int, end: int) -> bool:
    return start == len(text) or bool(
        _ANSWER_KEY.search(text, start, end + 12) or _CUT_KEY.match(text, start)
    )


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any] | None]]:
    """Each object's start, end and value; for a broken one, where it broke and None."""
    position = failures = 0
    while opening := _OPENING.search(text, position):
        start = opening.start()
        try:
            value, position = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            failures += 1
            if failures > _MOST_FAILURES:  # the rest is unread, so it counts as a broken answer
                yield len(text), len(text), None
                return
            yield start, _broke_at(error, text, opening.end()), None
            position = start + 1
        else:
            yield start, position, value


def _broke_at(error: Exception, text: str, default: int) -> int:
    if not isinstance(error, json.JSONDecodeError):
        return default
    rest = text[error.pos : error.pos + 6].strip()
    half_a_word = error.pos + 6 > len(text) and any(
        word.startswith(rest) for word in ("true", "false", "null")
    )
    return len(text) if half_a_word or error.msg.startswith("Unterminated string") else error.pos
