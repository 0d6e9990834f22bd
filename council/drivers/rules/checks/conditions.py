"""Reading a Python, JavaScript or Go expression as a condition on status codes."""

import re
from collections.abc import Collection

from ast_grep_py import SgNode

from council.drivers.rules.checks.codes import (
    ORDERINGS,
    Condition,
    all_of,
    any_of,
    both,
    either,
    matching,
    negated,
    number,
    where,
)
from council.drivers.rules.source import Source, parts, text_of

_WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "non_null_expression",
    "literal_element",
    "await",
    "await_expression",
    "expression_statement",
    "satisfies_expression",
)
_LISTS = ("tuple", "list", "set", "array", "literal_value")
_CALLS = ("call", "call_expression")
_MEMBERS = ("attribute", "member_expression", "selector_expression")
_CONVERSIONS = re.compile(r"[Ss]et|frozenset|tuple|list|Object\.freeze|str|int|String|Number")
_MATCHER = re.compile(r"(?:expect\.(?:toBeOneOf|arrayContaining)|BeElementOf)\(")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_SUCCESS = re.compile(r"(.+)\.(?:ok|is_success|IsSuccess)(?:\(\))?")
# Methods of the collection or pattern itself, unless they are called on an assertion library.
_METHODS = ("includes", "has", "indexOf", "some", "test")
_LIBRARY = re.compile(r"_|t|.*assert|expect\(.*", re.DOTALL)

# What the last word of an assertion or a method means, once `assert`, `toBe` and the like are taken off.
_VERBS = {
    verb: meaning
    for meaning, verbs in {
        "true": "true truthy ok check that invariant all every satisfy",
        "false": "false falsy",
        "==": "equal equals eq eql strictequal deepequal deepstrictequal equalvalues same is",
        "in": "in oneof anyof elementof contain contains arraycontaining containequal include includes has",
        "<": "less lessthan below lt",
        "<=": "lessequal lessorequal lessthanorequal most atmost lte",
        ">": "greater greaterthan above gt",
        ">=": "greaterequal greaterorequal greaterthanorequal least atleast gte",
        "within": "within",
        "match": "match regex regexp test",
    }.items()
    for verb in verbs.split()
}


class Reader:
    def __init__(self, source: Source) -> None:
        self.source = source

    def condition(self, node: SgNode | None) -> Condition:
        if node is None:
            return {}
        node = self._value(node)
        kind, operator = node.kind(), text_of(node.field("operator"))
        if kind == "assert_statement":
            return self.condition(parts(node)[0])
        if kind == "not_operator" or (kind == "unary_expression" and operator == "!"):
            return negated(self.condition(parts(node)[0]))
        if operator in ("and", "&&", "or", "||"):
            join = both if operator in ("and", "&&") else either
            return join(self.condition(node.field("left")), self.condition(node.field("right")))
        if kind in ("comparison_operator", "binary_expression"):
            row = [child for child in node.children() if child.kind() != "comment"]
            links = zip(row[::2], row[1::2], row[2::2], strict=False)
            return all_of(self.compare(left, sign.text(), right) for left, sign, right in links)
        if success := _SUCCESS.fullmatch(node.text()):
            return where(f"{success[1]}.status", lambda code: 200 <= code < 300, [200])
        return self._call(node) if kind in _CALLS + _MEMBERS else {}

    def compare(self, left: SgNode, sign: str, right: SgNode) -> Condition:
        sign = " ".join(sign.split())
        if sign in ("!=", "!==", "not in", "is not"):
            return negated(self.compare(left, "in" if sign == "not in" else "==", right))
        if sign == "in" or (sign == "<=" and right.kind() == "set"):
            return self._member(left, right) or self._member(right, left)
        if right.text().lower() in ("true", "false"):
            return self.condition(left) if right.text().lower() == "true" else negated(self.condition(left))
        if left.text().lower() == "true":
            return self.condition(right)
        if text_of(left.field("function")).endswith(".indexOf"):
            found = self._member(*reversed(_chain(left)[1][-2:]))
            return negated(found) if sign in ("==", "===", "<") else found
        if self._number(right) is None:
            left, sign, right = right, _MIRRORED.get(sign, sign), left
        value = self._number(right)
        if value is None:
            return {}
        if sign in ORDERINGS:
            return where(left.text(), lambda code: ORDERINGS[sign](code, value), (), right.text())
        if sign in ("==", "===", "is"):
            return where(left.text(), lambda code: code == value, [value], right.text())
        return {}

    def _call(self, node: SgNode) -> Condition:
        words, operands = _chain(node)
        if not words or not operands:
            return {}
        if _MATCHER.match(operands[-1].text()):  # as in `expect(a).toEqual(expect.toBeOneOf(b))`
            inner_words, inner_operands = _chain(operands.pop())
            words, operands = words + inner_words, operands + inner_operands
        elif words[-1] == "should" and len(operands) == 3:  # Cypress names its matcher in a string
            words += operands.pop(1).text().strip("\"'").split(".")
        if words[-1] in ("any", "some"):
            return self._any(node)
        verb = re.sub(
            r"^(?:assert)?(?:to)?(?:be(?!low))?(?:is(?=.))?", "", words[-1].lower().replace("_", "")
        )
        is_negated = ("not" in words) != verb.startswith("not")
        verb = verb.removeprefix("not")
        default = "true" if words[-1] == "assert" else "==" if not verb else None
        meaning = _VERBS.get(verb) or _VERBS.get(verb.removesuffix("f")) or default
        if words == ["expect"] and self.source.family == "python":
            meaning = "true"
        if words[0] == "re":
            meaning = "match"
        condition = self._apply(meaning, operands)
        return negated(condition) if is_negated else condition

    def _apply(self, meaning: str | None, operands: list[SgNode]) -> Condition:
        if meaning in ("true", "false"):
            # A hand-made `check("what", condition)` has its message first.
            condition = next(filter(None, map(self.condition, operands[:2])), {})
            return condition if meaning == "true" else negated(condition)
        if meaning is None or len(operands) < 2:
            return {}
        first, second, *rest = operands
        if meaning == "within" and rest:
            return both(self.compare(first, ">=", second), self.compare(first, "<=", rest[0]))
        if meaning == "match":
            return self._matching(first, second) or self._matching(second, first)
        if meaning == "in" and rest and None not in (self._number(second), self._number(rest[0])):
            return any_of(self.compare(first, "==", each) for each in operands[1:])
        return self.compare(first, meaning, second)

    def _any(self, call: SgNode) -> Condition:
        """`any(status == code for code in CODES)` and `CODES.some((code) => code === status)`."""
        test = re.search(r"([\w.]+) ===? ([\w.]+)", call.text())
        loop = call.find(kind="for_in_clause") if self.source.family == "python" else None
        collection = loop.field("right") if loop else _chain(call)[1][0]
        codes = self._numbers(collection) if collection else None
        if test is None or codes is None:
            return {}
        return where(max(test.groups(), key=len), codes.__contains__, codes)

    def _matching(self, subject: SgNode, pattern: SgNode) -> Condition:
        literal = re.fullmatch(r"""r?["'`/](.+)["'`/]""", pattern.text())
        return matching(self._value(subject).text(), literal[1]) if literal else {}

    def _member(self, subject: SgNode, collection: SgNode) -> Condition:
        codes = self._numbers(collection)
        if codes is None:
            return {}
        listed = () if isinstance(codes, range) else codes
        return where(subject.text(), codes.__contains__, listed, self._value(collection).text())

    def _numbers(self, node: SgNode) -> Collection[int] | None:
        node = self._value(node)
        is_range = text_of(node.field("function")) == "range"
        if not is_range and node.kind() not in _LISTS:
            return None
        items = parts(node.field("arguments") if is_range else node)
        values = [value for item in items if (value := self._number(item)) is not None]
        if is_range:
            return range(*values) if len(values) == len(items) == 2 else None
        return values or None

    def _number(self, node: SgNode) -> int | None:
        return number(node.text()) or number(self._value(node).text())

    def _value(self, node: SgNode) -> SgNode:
        """The node without brackets and conversions. A name is replaced by what was last assigned to it."""
        kind = node.kind()
        inner: SgNode | None = None
        if kind in _WRAPPERS:
            inner = next(iter(parts(node)), None)
        elif kind in ("composite_literal", "arrow_function"):
            inner = node.field("body")
        elif kind == "identifier":
            inner = self.source.assigned(node)
        elif kind == "attribute" and re.fullmatch(r"(?:self|cls)\.[A-Z_]+", node.text()):
            inner = self.source.assigned(parts(node)[-1])
        elif _CONVERSIONS.fullmatch(text_of(node.field("function") or node.field("constructor"))):
            inner = next(iter(parts(node.field("arguments"))), None)
        return self._value(inner) if inner else node


def _chain(node: SgNode) -> tuple[list[str], list[SgNode]]:
    """`expect(a).not.toBe(b)` as the words expect, not, toBe and the operands a, b."""
    words: list[str] = []
    operands: list[SgNode] = []
    while True:
        if node.kind() in _CALLS:
            arguments = [each for each in parts(node.field("arguments")) if each.text() not in ("t", "s.T()")]
            node = parts(node)[0]
            operands[:0] = arguments[:1] if node.text() in ("expect", "expect.soft") and words else arguments
        elif node.kind() in _MEMBERS:
            words.insert(0, parts(node)[-1].text())
            node = parts(node)[0]
            if words[0] == "should" or (words[0] in _METHODS and not _LIBRARY.fullmatch(node.text())):
                return words, [node, *operands]
        else:
            return [node.text(), *words], operands
