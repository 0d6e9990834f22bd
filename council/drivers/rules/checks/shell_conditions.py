"""Reading a shell command as a condition on status codes."""

import re
from fnmatch import fnmatchcase
from functools import reduce

from ast_grep_py import SgNode

from council.drivers.rules.checks.codes import (
    ORDERINGS,
    Condition,
    both,
    either,
    matching,
    negated,
    number,
    where,
)
from council.drivers.rules.source import parts

_WORDS = re.compile(
    r"""(?<==~ )\S+|&&|\|\||[<>=!]=|=~|[()<>!]|(?:"[^"]*"|'[^']*'|[$@]\([^)]*\)|[^\s()<>&|=!])+|="""
)
_SIGNS = {"-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}
_TEST = re.compile(r"(?:assert\s+)?(?:\[\[?|\(\(|test)\s*(.*?)\s*(?:\]\]?|\)\))?", re.DOTALL)
_GREP = re.compile(
    r"""(?:(?:echo|printf|curl)\s(.*)\|\s*)?e?grep(?:\s+-[qExwP]+)*\s+(\S+)(?:\s*<<<(.*))?""", re.DOTALL
)


def condition(node: SgNode) -> Condition:
    """The codes for which the command succeeds."""
    kind, inner = node.kind(), parts(node)
    if kind == "list" and len(inner) == 2:
        return (both if joiner(node) == "&&" else either)(condition(inner[0]), condition(inner[1]))
    if test := _TEST.fullmatch(node.text().replace("\\\n", " ")):
        return _expression(_WORDS.findall(test[1].replace("\\(", "(").replace("\\)", ")")))
    if grep := _GREP.fullmatch(node.text().removeprefix("! ")):
        found = matching(grep[1] or grep[3] or "", grep[2].strip("\"'").replace("\\|", "|"))
        return negated(found) if node.text().startswith("!") else found
    if kind == "negated_command":
        return negated(condition(inner[0]))
    return condition(inner[0]) if kind in ("subshell", "compound_statement") and len(inner) == 1 else {}


def joiner(commands: SgNode) -> str:
    return next((child.text() for child in commands.children() if not child.is_named()), "")


def globbed(subject: str, glob: str) -> Condition:
    """A `case` pattern or the right side of `==`: `200`, `5*`, `5??` or `@(200|503)`."""
    globs = [str(number(each) or each) for each in re.sub(r"""^@\(|\)$|["'{}]""", "", glob).split("|")]
    if not all(re.fullmatch(r"[\d\[][\d*?\[\]-]*", each) for each in globs):
        return {}
    listed = [int(each) for each in globs if each.isdecimal() and len(each) == 3]
    return where(subject, lambda code: any(fnmatchcase(str(code), each) for each in globs), listed)


def _expression(words: list[str]) -> Condition:
    for operators, join in ((("||", "-o"), either), (("&&", "-a"), both)):
        if len(terms := _split(words, operators)) > 1:
            return reduce(join, map(_expression, terms))
    match words:
        case ["!", *rest]:
            return negated(_expression(rest))
        case ["(", *rest, ")"]:
            return _expression(rest)
        case [left, sign, right]:
            return _compare(left, _SIGNS.get(sign, sign), right)
    return {}


def _split(words: list[str], operators: tuple[str, ...]) -> list[list[str]]:
    terms: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word in operators and not depth:
            terms.append([])
        else:
            terms[-1].append(word)
    return terms


def _compare(left: str, sign: str, right: str) -> Condition:
    if sign in ("!=", "-ne"):
        return negated(_compare(left, "=", right))
    if sign in ("=", "==", "-eq"):
        return globbed(left, right) or globbed(right, left)
    if sign == "=~":
        return matching(left, right)
    if sign in ORDERINGS and (value := number(right)) is not None:
        return where(left, lambda code: ORDERINGS[sign](code, value))
    return {}
