"""The checks that weigh the assertions of a whole test."""

import re
from collections import Counter
from collections.abc import Iterator

from ast_grep_py import SgNode

from council.drivers.rules.checks.outline import WORD, Outline, full_name, title
from council.drivers.rules.source import Source, start, without_layout

_NARROWING = re.compile(r"assert (\w+) is not None")
_LOOP = re.compile(r"\bfor\b|\.forEach\(")
_STRING = re.compile(r"""'[^'\n]*'|"[^"\n]*["]""")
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
    namesakes = before.view(Outline).tests.get(name, []) if before else []
    if before is None or len(namesakes) != 1 or len(source.view(Outline).tests[name]) != 1:
        return None
    (earlier,) = namesakes
    was, now = _assertions(earlier, before), _assertions(test, source)
    if now == was or now - was or len(_LOOP.findall(test.text())) > len(_LOOP.findall(earlier.text())):
        return None  # one new assertion, or one in a new loop, may do the work of several
    new_names = _names(test) - _names(earlier)
    if any(source.within("sign-of-a-check", helper) for helper in _helpers(new_names, source)):
        return None
    gone = (was - now) & (_assertions(before.root, before) - _assertions(source.root, source))
    lost = [each for each in before.within("assertion", earlier) if _bare(each) in gone]
    offshoot = _offshoot(test, source, before)
    return None if all(_is_excused(each, test, offshoot) for each in lost) else title(test)


def _offshoot(test: SgNode, source: Source, before: Source) -> SgNode | None:
    """The next test, if it is new: it may have been split off from this one."""
    following = next((each for each in source.all("test") if start(each) > start(test)), None)
    return following if following and full_name(following) not in before.view(Outline).tests else None


def _is_excused(assertion: SgNode, test: SgNode, offshoot: SgNode | None) -> bool:
    # `assert x is not None` that left together with `x` only told a type checker about it.
    if (narrowing := _NARROWING.fullmatch(assertion.text())) and narrowing[1] not in _names(test):
        return True
    return offshoot is not None and _names(assertion) <= _names(offshoot)


def _names(node: SgNode) -> set[str]:
    return set(WORD.findall(_STRING.sub("", node.text())))


def _bare(node: SgNode) -> str:
    return without_layout(node.text())


def _helpers(names: set[str], source: Source) -> Iterator[SgNode]:
    return (helper for name in names for helper in source.view(Outline).helpers.get(name, ()))


def _assertions(node: SgNode, source: Source) -> Counter[str]:
    return Counter(map(_bare, source.within("assertion", node)))
