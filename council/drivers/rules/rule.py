"""A rule as it is written in YAML: ast-grep's format, with a few keys added."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

import yaml
from ast_grep_py import Config
from msgspec import Struct
from pathspec import GitIgnoreSpec

from council.core.findings import Severity
from council.drivers.rules import FOLDER
from council.drivers.rules.languages import family

Level = Severity | Literal["off"]
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Example(Struct, frozen=True, forbid_unknown_fields=True):
    code: str
    before: str | None = None  # the file before the change; without it, the file is new
    path: str | None = None


class Examples(Struct, frozen=True, forbid_unknown_fields=True):
    match: tuple[str | Example, ...] = ()
    no_match: tuple[str | Example, ...] = ()
    path: str | None = None


class Rule(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    """One variant of a rule. Several may share an id, usually one for each language."""

    id: str
    severity: Level = "P2"
    message: str = ""
    note: str = ""
    fix: str | None = None

    # What it matches: nodes of a syntax tree, lines of any file, or a kind of secret.
    language: str | None = None
    rule: dict[str, Any] | None = None
    constraints: dict[str, Any] = {}
    utils: dict[str, Any] = {}
    transform: dict[str, Any] = {}
    check: str | None = None
    text: str | None = None
    secret: Literal["token", "private-key"] | None = None

    # Where it looks.
    files: tuple[str, ...] = ()
    ignores: tuple[str, ...] = ()
    tests_only: bool = False
    file_has: str | None = None
    file_lacks: str | None = None
    whole_file: bool = False  # it judges by what is absent, so a hunk is not enough

    examples: Examples = Examples()

    def covers(self, path: str) -> bool:
        return (not self.files or _globs(self.files).match_file(path)) and not (
            self.ignores and _globs(self.ignores).match_file(path)
        )

    def suits(self, text: str) -> bool:
        if self.file_has and not re.search(self.file_has, text, re.MULTILINE):
            return False
        return not (self.file_lacks and re.search(self.file_lacks, text, re.MULTILINE))

    @cached_property
    def config(self) -> Config:
        """What ast-grep is given."""
        config = with_utils(self.rule or {}, self.language or "", self.utils, self.constraints)
        if self.transform:
            config["transform"] = self.transform
        return config

    @cached_property
    def recursive(self) -> bool:
        """Whether one of its utilities refers to itself, directly or through others."""
        try:
            TopologicalSorter({name: set(_references(util)) for name, util in self.utils.items()}).prepare()
        except CycleError:
            return True
        return False


def with_utils(
    rule: Any, grammar: str, own: dict[str, Any] | None = None, constraints: dict[str, Any] | None = None
) -> Config:
    """The rule with only the utilities that it uses, since ast-grep compiles them all for each search."""
    known = _shared_utils(family(grammar)) | (own or {})
    used: dict[str, Any] = {}
    pending = [rule, constraints]
    while pending:
        for name in _references(pending.pop()):
            if name in known and name not in used:
                used[name] = known[name]
                pending.append(known[name])
    return Config(rule=rule, utils=used, constraints=constraints or {})


def _references(rule: Any) -> Iterator[str]:
    """The names of the utilities that it matches."""
    pending = [rule]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            pending += item.values()
            if isinstance(name := item.get("matches"), str):
                yield name


@cache
def _shared_utils(language: str) -> dict[str, Any]:
    file = FOLDER / "shared" / f"{language}.yml"
    return yaml.load(file.read_text("utf-8"), LOADER) if file.is_file() else {}


@cache
def _globs(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(
        pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns
    )
