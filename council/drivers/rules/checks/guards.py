"""Which status codes get past a statement: an assertion, or a branch with an arm that fails the test."""

import re
from collections.abc import Iterator
from itertools import islice

from ast_grep_py import SgNode

from council.drivers.rules.checks import shell_conditions as shell
from council.drivers.rules.checks.codes import Condition, any_of, both, either, negated
from council.drivers.rules.checks.conditions import Reader
from council.drivers.rules.source import Source, parts, siblings, start, text_of

Arm = tuple[Condition, list[SgNode]]  # when it is taken (True: otherwise), and its statements

_BLOCKS = (
    "block",
    "statement_block",
    "statement_list",
    "compound_statement",
    "subshell",
    "else_clause",
    "redirected_statement",
)
_SLEEP = re.compile(r"(?:await )?(?:\w+\.)?[Ss]leep\b")
_SWITCHES = ("switch_statement", "expression_switch_statement", "match_statement", "case_statement")
_CASES = ("switch_case", "switch_default", "expression_case", "default_case", "case_clause", "case_item")


def passing(node: SgNode, source: Source) -> Condition:
    kind = node.kind()
    if kind == "if_statement":
        arms = list(_shell_if(node) if source.family == "bash" else _if(node, Reader(source)))
    elif kind in _SWITCHES:
        arms = list(_switch(node, source))
    elif source.family == "bash":
        return _shell_list(node, source)
    else:
        return Reader(source).condition(node)
    # After `if ok: return`, what follows is the other arm.
    leaves = all(_leaves(body) for _, body in arms)
    result: Condition = not (leaves and _fails(list(islice(siblings(node, SgNode.next), 2)), source))
    for taken, body in reversed(arms):
        result = (
            both(negated(taken), result) if _fails(body, source) or _waits(body) else either(taken, result)
        )
    return result


def _leaves(body: list[SgNode]) -> bool:
    return any(each.text().startswith(("return", "continue", "exit 0")) for each in _statements(body))


def _waits(body: list[SgNode]) -> bool:
    """An arm that sleeps is about to ask again, and has accepted nothing."""
    return any(_SLEEP.match(each.text()) for each in _statements(body))


def _statements(nodes: list[SgNode]) -> Iterator[SgNode]:
    for node in nodes:
        if node.kind() in _BLOCKS and not node.text().startswith("(("):  # that is the shell's arithmetic
            yield from _statements(parts(node))
        else:
            yield node


def _fails(body: list[SgNode], source: Source) -> bool:
    return any(
        start(failure) == start(statement)
        for statement in _statements(body)
        for failure in source.within("failure", statement)
    )


def _if(node: SgNode, reader: Reader) -> Iterator[Arm]:
    yield reader.condition(node.field("condition")), list(filter(None, [node.field("consequence")]))
    for other in node.field_children("alternative"):
        inner = parts(other)[0] if other.kind() == "else_clause" and parts(other) else other
        if inner.kind() in ("if_statement", "elif_clause"):
            yield from _if(inner, reader)
        else:
            yield True, [other]


def _shell_if(node: SgNode) -> Iterator[Arm]:
    clauses = [each for each in parts(node) if each.kind() in ("elif_clause", "else_clause")]
    if own := parts(node)[: len(parts(node)) - len(clauses)]:
        yield shell.condition(own[0]), own[1:]
    for clause in clauses:
        yield from _shell_if(clause) if clause.kind() == "elif_clause" else [(True, [clause])]


def _shell_list(node: SgNode, source: Source) -> Condition:
    """`TEST || fail`, `TEST && fail`, `TEST && pass || fail`, or a test alone, which `set -e` enforces."""
    if node.kind() == "list" and len(parts(node)) == 2:
        test, action = parts(node)
        if _fails([action], source):
            return shell.condition(test) if shell.joiner(node) == "||" else negated(shell.condition(test))
        if not shell.condition(action):
            return {}
    return shell.condition(node)


def _switch(node: SgNode, source: Source) -> Iterator[Arm]:
    subject = node.field("value") or node.field("subject")
    cases = [each for each in parts(node.field("body") or node) if each.kind() in _CASES]
    otherwise: list[Arm] = []
    pending: Condition = False  # JavaScript's labels with no statement fall through
    for case in cases:
        labels = case.field_children("value") or [
            each for each in parts(case) if each.kind() == "case_pattern"
        ]
        body = parts(case)[len(labels) :]
        if not labels or labels[-1].text() in ("_", "*"):
            otherwise = [(True, body)]
            continue
        pending = either(pending, any_of(_label(subject, label, source) for label in labels))
        if body or source.family != "javascript":
            yield pending, body
            pending = False
    yield pending, []
    yield from otherwise


def _label(subject: SgNode | None, label: SgNode, source: Source) -> Condition:
    if source.family == "bash":
        return shell.globbed(text_of(subject), label.text())
    if label.kind() in ("expression_list", "case_pattern", "union_pattern"):
        return any_of(_label(subject, each, source) for each in parts(label))
    reader = Reader(source)
    return reader.compare(subject, "==", label) if subject else reader.condition(label)
