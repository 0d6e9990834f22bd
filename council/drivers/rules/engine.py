"""Running the rules over one changed file, and keeping the hits that the change brought."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from ast_grep_py import SgNode

from council.core.diff import FileDiff
from council.core.findings import Finding, Scan, Severity, Skipped
from council.core.secrets import find_private_keys, find_tokens, mask_tokens
from council.core.subject import Files
from council.drivers.rules.checks import CHECKS
from council.drivers.rules.embedded import WORKFLOW, embedded_shell
from council.drivers.rules.languages import grammar_of, is_test
from council.drivers.rules.rule import Rule
from council.drivers.rules.sides import Side, added_alone, new_side
from council.drivers.rules.source import without_layout

_SECRETS = {"token": find_tokens, "private-key": find_private_keys}
_QUOTE_LENGTH = 500
# ast-grep follows a recursive utility on the native stack, a few KB a level, and an overflow kills the process.
_RECURSION_DEPTH = 200


class Hit(NamedTuple):
    first: int
    last: int
    node: SgNode | None = None  # the match, which holds the rule's metavariables


def scan_file(file: FileDiff, rules: Sequence[Rule], head: Files | None) -> Scan:
    if file.status == "deleted" or file.binary or not file.hunks:
        return Scan()
    side = new_side(file, head)
    grammar = grammar_of(file.path, side.text)
    in_test = is_test(file.path, side.text) or WORKFLOW.search(file.path)
    languages = (None, grammar, "bash" if embedded_shell(file.path, "") else None)
    rules = [rule for rule in rules if rule.language in languages and rule.covers(file.path)]
    gap = _gap(side, grammar, rules, head)
    added = file.added_lines()
    findings: dict[tuple[str, int | None], Finding] = {}
    for rule in (rule for rule in rules if in_test or not rule.tests_only):
        try:
            for hit in _new_hits(rule, file, side, grammar, added):
                finding = _finding(rule, hit, side, added)
                findings.setdefault((rule.id, finding.line), finding)
        except RecursionError:
            gap = f"it nests too deeply for rule {rule.id}"
    ordered = sorted(findings.values(), key=lambda finding: finding.line or 0)
    return Scan(tuple(ordered), (Skipped(file.path, gap),) if gap else ())


def _gap(side: Side, grammar: str | None, rules: Sequence[Rule], head: Files | None) -> str | None:
    """Why the rules cannot vouch for the file."""
    if not any(rule.language for rule in rules):
        return "no rule covers its language"
    if not side.whole:
        return "only its hunks could be read" if head else None
    if grammar and any(rule.language == grammar for rule in rules):
        lines = (source.error_line() for source in side.sources(grammar))
        return next((f"it does not parse at line {line}" for line in lines if line), None)
    return None


def _new_hits(rule: Rule, file: FileDiff, side: Side, grammar: str | None, added: set[int]) -> Iterator[Hit]:
    """Comparing the hits of both sides also finds a line that was made bad by an edit around it."""
    hits = list(_hits(rule, side, grammar))
    if not side.whole and rule.language and _spoiled(side, grammar):
        known = {hit.first for hit in hits}
        hits += [hit for hit in _hits(rule, added_alone(file), grammar) if hit.first not in known]
    if not hits or side.before is None:
        yield from hits
        return
    old_edges, new_edges = _edges(file)
    earlier = Counter(_identity(hit, side.before, old_edges) for hit in _hits(rule, side.before, grammar))
    # Of two identical hits, the one on an untouched line is the one that was there before.
    for hit in sorted(hits, key=lambda hit: hit.first in added):
        identity = _identity(hit, side, new_edges)
        earlier[identity] -= 1
        if earlier[identity] < 0:
            yield hit


def _spoiled(side: Side, grammar: str | None) -> bool:
    return grammar is not None and any(source.error_line() for source in side.sources(grammar))


def _edges(file: FileDiff) -> tuple[list[int], list[int]]:
    """The lines at which hunks start and stop, on the old side and on the new."""
    old: list[int] = []
    new: list[int] = []
    for hunk in file.hunks:
        for edges, first, other in ((old, hunk.old_start, "+"), (new, hunk.new_start, "-")):
            length = sum(line.sign != other for line in hunk.lines())
            first += not length
            edges += (first, first + length)
    return old, new


def _identity(hit: Hit, side: Side, edges: list[int]) -> tuple[int, str]:
    """A hit is the same one if it stays in its hunk, or between the same two, and only its layout changes."""
    code = "".join(side.lines.get(number, "") for number in range(hit.first, hit.last + 1))
    return bisect_right(edges, hit.first), without_layout(code)


def _hits(rule: Rule, side: Side, grammar: str | None) -> Iterator[Hit]:
    if ((rule.whole_file or rule.file_lacks) and not side.whole) or not rule.suits(side.text):
        return
    if rule.language is None:
        yield from _text_hits(rule, side)
        return
    for source in side.sources(rule.language, embedded=rule.language != grammar):
        if rule.recursive and source.depth > _RECURSION_DEPTH:
            raise RecursionError
        for match in source.root.find_all(rule.config):
            node = CHECKS[rule.check](match, source) if rule.check else match
            if node is not None:
                yield Hit(*source.lines_of(node), match)


def _text_hits(rule: Rule, side: Side) -> Iterator[Hit]:
    for line, text in side.pieces:
        if rule.secret:
            spans = _SECRETS[rule.secret](text)
        else:
            spans = (match.span() for match in re.finditer(rule.text or "", text, re.MULTILINE))
        counted = 0
        for start, end in spans:
            line += text.count("\n", counted, start)
            counted = start
            yield Hit(line, line + text[start:end].rstrip().count("\n"))


def _finding(rule: Rule, hit: Hit, side: Side, added: set[int]) -> Finding:
    span = [number for number in range(hit.first, hit.last + 1) if number in side.lines] or [min(side.lines)]
    line = next((number for number in span if number in added), span[0])
    # A line of a key is recognised by the header above it, so the whole hit is masked at once.
    masked = mask_tokens("\n".join(side.lines[number] for number in span)).split("\n")
    return Finding(
        severity=cast(Severity, rule.severity),
        title=_fill(rule.message, hit.node) or rule.id,
        detail=_fill(rule.note, hit.node),
        path=side.path,
        line=line,
        quote=masked[span.index(line)].rstrip("\r")[:_QUOTE_LENGTH],
        fix=_fill(rule.fix or "", hit.node) or None,
        rule=rule.id,
    )


def _fill(template: str, node: SgNode | None) -> str:
    """The text with ast-grep's metavariables replaced by what they matched."""

    def value(variable: re.Match[str]) -> str:
        if node is None:
            return variable[0]
        name = variable[1]
        nodes = [single] if (single := node.get_match(name)) else node.get_multiple_matches(name)
        code = ", ".join(each.text() for each in nodes if each.is_named())
        return code or node.get_transformed(name) or variable[0]

    return mask_tokens(re.sub(r"\$(?:\$\$)?([A-Z_][A-Z0-9_]*)", value, template.strip()))
