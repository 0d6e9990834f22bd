"""Code that has been parsed, and what the rules and their checks ask of it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar, cast

from ast_grep_py import SgNode, SgRoot

from council.drivers.rules.languages import family
from council.drivers.rules.rule import with_utils

T = TypeVar("T")
FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "function_expression",
    "arrow_function",
    "method_definition",
    "method_declaration",
    "func_literal",
)


class Source:
    """A file, a hunk, or the shell inside a workflow. Row 0 of `text` is line `first_line` of the file."""

    def __init__(
        self,
        text: str,
        grammar: str,
        first_line: int = 1,
        before: "Callable[[], Source | None]" = lambda: None,
    ) -> None:
        self.text = text
        self.grammar = grammar
        self.family = family(grammar)
        self.first_line = first_line
        self.before = before  # the same file before the change
        self._found: dict[str, list[SgNode]] = {}
        self._starts: dict[str, list[int]] = {}
        self._views: dict[object, object] = {}

    @cached_property
    def root(self) -> SgNode:
        return SgRoot(self.text, self.grammar).root()

    @cached_property
    def depth(self) -> int:
        depth, level = 0, [self.root]
        while level := [child for node in level for child in node.named_children()]:
            depth += 1
        return depth

    def lines_of(self, node: SgNode) -> tuple[int, int]:
        first = self.first_line + node.range().start.line
        return first, first + node.text().rstrip().count("\n")

    def error_line(self) -> int | None:
        """Where the code first fails to parse. A token that the parser had to invent is an empty node."""
        for node in self.root.find_all({"rule": {"any": [{"kind": "ERROR"}, {"regex": "^$"}]}}):
            if node.kind() == "ERROR" or not node.is_named() or node.kind().endswith("identifier"):
                return self.lines_of(node)[0]
        return None

    def all(self, util: str) -> list[SgNode]:
        """The nodes that match one of the utilities in seats/rules/shared/, in order."""
        if util not in self._found:
            self._found[util] = self.root.find_all(with_utils({"matches": util}, self.grammar))
            self._starts[util] = [start(node) for node in self._found[util]]
        return self._found[util]

    def within(self, util: str, node: SgNode) -> list[SgNode]:
        found, starts = self.all(util), self._starts[util]
        return found[bisect_left(starts, start(node)) : bisect_left(starts, node.range().end.index)]

    def view(self, build: "Callable[[Source], T]") -> T:
        """What a check derives from the whole source, built once."""
        if build not in self._views:
            self._views[build] = build(self)
        return cast(T, self._views[build])

    def assigned(self, name: SgNode) -> SgNode | None:
        """The value that the name was last given above this use, in a scope that holds the use."""
        use = start(name)
        for assignment in reversed(self._assignments.get(name.text(), [])):
            scope = next((each for each in assignment.ancestors() if each.kind() in FUNCTIONS), self.root)
            if start(scope) <= use < scope.range().end.index and assignment.range().end.index <= use:
                value = assignment.field("right") or assignment.field("value")
                return parts(value)[0] if value and value.kind() == "expression_list" else value
        return None

    @cached_property
    def _assignments(self) -> dict[str, list[SgNode]]:
        by_name: dict[str, list[SgNode]] = {}
        for node in self.all("assignment"):
            by_name.setdefault(parts(node)[0].text(), []).append(node)
        return by_name


def start(node: SgNode) -> int:
    return node.range().start.index


def parts(node: SgNode | None) -> list[SgNode]:
    """The named children, less comments."""
    return [child for child in node.named_children() if child.kind() != "comment"] if node else []


def text_of(node: SgNode | None) -> str:
    return node.text() if node else ""


def siblings(node: SgNode, step: Callable[[SgNode], SgNode | None]) -> Iterator[SgNode]:
    """The statements before or after this one, nearest first."""
    while sibling := step(node):
        node = sibling
        if node.is_named() and node.kind() != "comment":
            yield node


def without_layout(code: str) -> str:
    """The code less what a formatter changes."""
    return re.sub(r"""[\s"',;]""", "", code)
