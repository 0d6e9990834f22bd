"""The tests and helpers of a file, by name."""

import re
from collections.abc import Callable
from typing import TypeVar

from ast_grep_py import SgNode

from council.drivers.rules.source import Source, parts, text_of

WORD = re.compile(r"[A-Za-z_$][\w$]*")
_NOT_NAMES = re.compile(r"""from [\w.]+|["'].*?["']|\b(?:import|from|const|require|as)\b""")
K = TypeVar("K")


class Outline:
    def __init__(self, source: Source) -> None:
        self.tests = _grouped(source.all("test-or-step"), full_name)
        self.helpers = _grouped(source.all("helper"), lambda helper: text_of(helper.field("name")))
        imports = " ".join(node.text() for node in source.all("helper-import"))
        self.borrowed = set(WORD.findall(_NOT_NAMES.sub("", imports)))  # from the suite's own helper modules


def _grouped(nodes: list[SgNode], key: Callable[[SgNode], K]) -> dict[K, list[SgNode]]:
    groups: dict[K, list[SgNode]] = {}
    for node in nodes:
        groups.setdefault(key(node), []).append(node)
    return groups


def title(test: SgNode) -> SgNode:
    """The name of a function, or the first argument of `it(...)`."""
    return test.field("name") or next(iter(parts(test.field("arguments"))), test)


def full_name(test: SgNode) -> tuple[str, ...]:
    groups = (each for each in test.ancestors() if each.kind() in ("class_definition", "call_expression"))
    return tuple(title(node).text().strip("\"'`") for node in (test, *groups))
