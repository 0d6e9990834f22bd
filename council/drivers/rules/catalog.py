"""The rules of a seat: the built-in ones and the project's own, at the severities that it sets."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec
import yaml
from ast_grep_py import SgRoot
from msgspec.structs import replace

from council.core.errors import CouncilError
from council.core.seat import Seat
from council.core.text import nearest
from council.drivers.rules import FOLDER
from council.drivers.rules.checks import CHECKS
from council.drivers.rules.languages import GRAMMARS, dialects, grammar_named
from council.drivers.rules.rule import LOADER, Rule

# YAML reads a bare `off` as False.
_AST_GREP_LEVELS = {"error": "P1", "warning": "P2", "info": "P3", "hint": "P3", "False": "off"}
_AST_GREP_ONLY = ("url", "metadata", "labels", "rewriters")
_HINT = "The format of a rule file is in docs/rules.md."


def rules_of(seat: Seat) -> list[Rule]:
    """The rules that are switched on, one for each grammar that they read."""
    rules = list(built_in())
    for path, text in seat.rule_texts.items():
        taken = {rule.id for rule in rules}
        rules += _project_rules(path, text, taken)
    known = {rule.id for rule in rules}
    for name in seat.rules:
        if name not in known:
            raise CouncilError(
                f"Seat {seat.name} sets the severity of an unknown rule, {name!r}.{nearest(name, known)}",
                f"The rules are: {', '.join(sorted(known))}.",
            )
    rules = [replace(rule, severity=seat.rules[rule.id]) if rule.id in seat.rules else rule for rule in rules]
    return [rule for rule in rules if rule.severity != "off"]


@cache
def built_in() -> tuple[Rule, ...]:
    files = sorted(FOLDER.glob("*.yml"))
    rules = (rule for file in files for rule in _parse(file.name, file.read_text("utf-8")))
    return tuple(each for rule in rules for each in (rule, *_in_dialects(rule)))


def _project_rules(path: str, text: str, taken: set[str]) -> Iterator[Rule]:
    rules = list(_parse(path, text))
    if not rules:
        raise CouncilError(f"{path} holds no rule.", _HINT)
    for rule in rules:
        problem = "another rule has this id" if rule.id in taken else _problem(rule)
        if problem:
            raise CouncilError(f"{path}: rule {rule.id}: {problem}.", _HINT)
        yield rule
        # A rule that names a node which a dialect lacks is simply not for that dialect.
        yield from (other for other in _in_dialects(rule) if not _problem(other))


def _in_dialects(rule: Rule) -> list[Rule]:
    return [replace(rule, language=dialect) for dialect in dialects(rule.language or "")]


def _parse(path: str, text: str) -> Iterator[Rule]:
    try:
        documents = [document for document in yaml.load_all(text, LOADER) if document is not None]
    except (yaml.YAMLError, ValueError) as error:
        raise CouncilError(f"{path} is not valid YAML: {' '.join(str(error).split())}", _HINT) from None
    for number, document in enumerate(documents, 1):
        if not isinstance(document, dict):
            raise CouncilError(f"{path}: rule {number}: expected keys such as `id` and `rule`.", _HINT)
        try:
            variants = msgspec.convert(document.pop("variants", None) or [{}], list[dict[str, Any]])
            yield from (_convert(document | variant) for variant in variants)
        except msgspec.ValidationError as error:
            unknown = re.search(r"unknown field `(.*?)`", str(error))
            guess = nearest(unknown[1], Rule.__struct_fields__) if unknown else ""
            raise CouncilError(f"{path}: rule {document.get('id', number)}: {error}.{guess}", _HINT) from None


def _convert(fields: dict[str, Any]) -> Rule:
    fields = {key: value for key, value in fields.items() if key not in _AST_GREP_ONLY}
    if "severity" in fields:
        fields["severity"] = _AST_GREP_LEVELS.get(str(fields["severity"]), fields["severity"])
    if isinstance(fields.get("fix"), dict):
        fields["fix"] = fields["fix"].get("template")
    if isinstance(fields.get("language"), str):
        fields["language"] = grammar_named(fields["language"]) or fields["language"]
    return msgspec.convert(fields, Rule)


def _problem(rule: Rule) -> str | None:
    if sum(matcher is not None for matcher in (rule.rule, rule.text, rule.secret)) != 1:
        return "it needs exactly one of `rule` and `text`"
    if (rule.rule is None) != (rule.language is None):
        return "`rule` and `language` go together"
    if rule.language is not None and rule.language not in GRAMMARS:
        return f"there is no language {rule.language!r}, only {', '.join(GRAMMARS)}"
    if rule.check and rule.check not in CHECKS:
        return f"there is no check {rule.check!r}"
    try:
        for pattern in filter(None, (rule.text, rule.file_has, rule.file_lacks)):
            re.compile(pattern)
        replace(rule, files=rule.files + rule.ignores).covers("")
        if rule.language:
            SgRoot("", rule.language).root().find(rule.config)
    except re.error as error:
        return f"bad regular expression {error.pattern!r}: {error}"
    except Exception as error:  # ast-grep raises no narrower type
        causes = str(error).partition("Stack backtrace")[0].rpartition("Caused by:")[2]
        return " ".join(re.sub(r"(?m)^\s*\d+: ", "", causes).split()).rstrip(".")
    return None
