"""Assertions about numbers alone, such as `assert 1 + 1 == 2`."""

import operator
import re
from math import prod

from ast_grep_py import SgNode

from council.drivers.rules.source import Source

_SUM = r"\d{1,9}(?: *[-+*] *\d{1,9})*+"
_OPERANDS = re.compile(rf"({_SUM})(\D+)({_SUM})")
_COMPARISONS = {"!=": operator.ne, "<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def true_of_numbers(assertion: SgNode, _: Source) -> SgNode | None:
    """One that is false, such as `assert 1 == 2`, fails on purpose."""
    if not (operands := _OPERANDS.search(assertion.text())):
        return None
    left, between, right = operands.groups()
    compare = next((each for sign, each in _COMPARISONS.items() if sign in between), operator.eq)
    return assertion if compare(_value(left), _value(right)) else None


def _value(text: str) -> int:
    terms = text.replace(" ", "").replace("-", "+-").split("+")
    return sum(prod(map(int, term.split("*"))) for term in terms)
