"""Which HTTP status codes a condition is true for, and the arithmetic of such conditions."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce
from http import HTTPStatus
from typing import NamedTuple

BEYOND = 999  # stands for all that is no status: a condition that is true for it is open-ended
_CODES = frozenset((*range(100, 600), BEYOND))
_NAMED = {name.replace("_", "").lower(): int(code) for name, code in HTTPStatus.__members__.items()}
_NAMED |= {"servererror": 500, "internalerror": 500, "success": 200}
_CONSTANT = re.compile(r"(?i:status|codes|http)|^[A-Z_]+$")
ORDERINGS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Codes(NamedTuple):
    true_for: frozenset[int]
    listed: frozenset[int] = frozenset()  # those that the condition spells out one by one
    by_name: bool = False  # it uses a constant such as HTTPStatus.OK, so its subject is surely a status


# The codes for each subject that a condition tests; what else it tests is left out.
Condition = dict[str, Codes] | bool


def where(
    subject: str, test: Callable[[int], bool], listed: Iterable[int] = (), spelled: str = ""
) -> Condition:
    """The condition `test(subject)`. `spelled` is the source text of its constants."""
    subject = re.sub(r"[\s\"'${}?!]", "", subject)
    if hundreds := re.fullmatch(r"(?:Math\.\w+|int)?\(?(.+?)//?100\)?", subject):
        subject, by_hundreds = hundreds[1], test
        test, listed = (lambda code: by_hundreds(code // 100)), [code * 100 for code in listed]
    subject = re.sub(r"(?i)\.status_?(?:code)?(?:\(\))?$", ".status", subject)
    by_name = (
        re.search(r"(?i)(?:status|codes|http)\w*[._]?(?:ok|accepted|created|http_\d)", spelled) is not None
    )
    return {subject: Codes(frozenset(filter(test, _CODES)), frozenset(listed), by_name)}


def number(text: str) -> int | None:
    """The value of `200`, `"200"`, `HTTPStatus.OK`, `http.StatusOK`, `status.HTTP_200_OK` and the like."""
    if literal := re.fullmatch(r"""["'`]?(\d{1,6})["'`]?""", text):
        return int(literal[1])
    text = text.removesuffix(".value")
    if not re.fullmatch(r"\$?[\w.]+", text) or not _CONSTANT.search(text.lstrip("$")):
        return None
    name = text.rpartition(".")[2].replace("_", "").lower()
    if numbered := re.fullmatch(r"\$?(?:http|status)(\d{3})[a-z]*", name):
        return int(numbered[1])
    return _NAMED.get(re.sub(r"^\$?(?:http)?(?:status|sc)?", "", name)) or _NAMED.get(name)


def matching(subject: str, pattern: str) -> Condition:
    """The condition that a regular expression is found in the subject."""
    if not re.fullmatch(r"(?:[\d^$|().?:,{}\[\]-]|\\[db]|\.\*){1,80}", pattern) or "[[" in pattern:
        return {}
    try:
        found = re.compile(pattern).search
    except re.error:
        return {}
    return where(subject, lambda code: found(str(code)) is not None, map(int, re.findall(r"\d{3}", pattern)))


def negated(condition: Condition) -> Condition:
    if isinstance(condition, bool):
        return not condition
    return {subject: codes._replace(true_for=_CODES - codes.true_for) for subject, codes in condition.items()}


def both(left: Condition, right: Condition) -> Condition:
    if isinstance(left, bool):
        return right if left else False
    if isinstance(right, bool):
        return left if right else False
    return (
        left
        | right
        | {subject: _meet(left[subject], right[subject]) for subject in left.keys() & right.keys()}
    )


def either(left: Condition, right: Condition) -> Condition:
    return negated(both(negated(left), negated(right)))


def all_of(conditions: Iterable[Condition]) -> Condition:
    """Of no conditions, nothing is known."""
    unknown: Condition = {}
    return reduce(both, conditions, unknown)


def any_of(conditions: Iterable[Condition]) -> Condition:
    return negated(all_of(map(negated, conditions)))


def _meet(left: Codes, right: Codes) -> Codes:
    return Codes(left.true_for & right.true_for, left.listed | right.listed, left.by_name or right.by_name)
