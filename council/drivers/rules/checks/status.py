"""The check for an assertion that accepts both a success and a server error."""

import re
from http import HTTPStatus
from itertools import islice, takewhile

from ast_grep_py import SgNode

from council.drivers.rules.checks.codes import BEYOND, Codes, both
from council.drivers.rules.checks.guards import passing
from council.drivers.rules.source import Source, parts, siblings

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STATUS = re.compile(r"\b(?:status|statuses|statuscode|codes?|getcode|sc)$|\bhttp code\b")
_HINT = re.compile(r"\b(?:status|http|resp?|response)\b|^(?:\w{0,2}|got|actual|result|out|output|value|ret)$")
_MEASURE = re.compile(
    r"^len\b|\b(?:length|size|count|total|time|timeout|ms|width|height|weight|limit|amount|price|port)$"
    r"|\b(?:exit|return|zip|postal|area|country) code$"
)
_KNOWN = frozenset(int(code) for code in HTTPStatus if code >= HTTPStatus.OK)


def accepts_server_error(node: SgNode, source: Source) -> SgNode | None:
    condition = passing(node, source)
    if isinstance(condition, bool):
        return None
    lenient = [
        subject for subject, codes in condition.items() if _is_lenient(codes) and _is_status(subject, codes)
    ]
    if not lenient:
        return None
    # `>= 500` on one line and `< 600` on the next are one assertion.
    statement = next((each for each in node.ancestors()[:2] if each.kind() == "expression_statement"), node)
    for step in (SgNode.prev, SgNode.next):
        for other in takewhile(
            bool, (passing(each, source) for each in islice(siblings(statement, step), 2))
        ):
            condition = both(condition, other)
    if isinstance(condition, bool) or not any(_is_lenient(condition[subject]) for subject in lenient):
        return None
    is_branch = node.kind() == "if_statement"
    return (node.field("condition") or parts(node)[0]) if is_branch else node


def _is_lenient(codes: Codes) -> bool:
    """`!= 404` lets a 500 through too, but only a condition that makes room for one is reported."""
    successes = {code for code in codes.true_for if 200 <= code < 300}
    errors = {code for code in codes.true_for if 500 <= code < 600}
    deliberate = BEYOND not in codes.true_for or (199 not in codes.true_for and codes.listed & successes)
    return bool(successes and errors and deliberate)


def _is_status(subject: str, codes: Codes) -> bool:
    words = " ".join(_WORDS.findall(subject)).lower()
    if _MEASURE.search(words):
        return False
    if codes.by_name or _STATUS.search(words):
        return True
    # With no telling name, the numbers must tell: 200 and 500 could be anything, 202 and 503 could not.
    if codes.true_for != codes.listed or not codes.listed <= _KNOWN:
        return False
    return bool(_HINT.search(words)) or any(code % 100 for code in codes.listed)
