"""The checks that weigh the assertions of a whole test."""

import re
from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from council.drivers.rules.checks.outline import WORD, Outline, full_name, title
from council.drivers.rules.source import Source

_OWN_METHOD = re.compile(r"(?:\b(?:self|this|cls)|super\(\))\.(\w+)\(")


def asserts_nothing(test: SgNode, source: Source) -> SgNode | None:
    """Reports a test only if neither it nor any helper that it may reach can fail it."""
    seen: set[str] = set()
    pending = [test]
    while pending:
        node = pending.pop()
        if source.within("sign-of-a-check", node):
            return None
        if any(name not in source.view(Outline).helpers for name in _OWN_METHOD.findall(node.text())):
            return None  # an inherited helper, which this file does not show
        names = set(WORD.findall(node.text())) - seen
        seen |= names
        if names & source.view(Outline).borrowed:
            return None
        pending += _helpers(names, source)
    return title(test)


def fewer_assertions(test: SgNode, source: Source) -> SgNode | None:
    before, name = source.before(), full_name(test)
    earlier = before.view(Outline).tests.get(name, []) if before else []
    if before is None or len(earlier) != 1 or len(source.view(Outline).tests[name]) != 1:
        return None
    if earlier[0].text() == test.text():
        return None
    was, now = _assertions(earlier[0], before), _assertions(test, source)
    if now - was:
        return None  # rewritten: one new assertion may do the work of several
    # An assertion that went to another test or into a helper is still made.
    lost = (was - now) & (_assertions(before.root, before) - _assertions(source.root, source))
    if not lost:
        return None
    new_names = set(WORD.findall(test.text())) - set(WORD.findall(earlier[0].text()))
    if any(source.within("sign-of-a-check", helper) for helper in _helpers(new_names, source)):
        return None
    return title(test)


def _helpers(names: set[str], source: Source) -> Iterator[SgNode]:
    return (helper for name in names for helper in source.view(Outline).helpers.get(name, ()))


def _assertions(node: SgNode, source: Source) -> Counter[str]:
    return Counter(re.sub(r"""[\s"',;]""", "", each.text()) for each in source.within("assertion", node))
