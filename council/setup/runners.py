"""Finds a project's test runner, so that `council init` can offer a tests seat for it."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from council.core.bundled import bundled
from council.git.repo import Repo

_MOST_FILES = 20  # are read for one sign


def tests_seat_offer(repo: Repo) -> str:
    """Return a commented-out tests seat for the first known runner that the project uses, or nothing."""
    known = tomllib.loads((bundled("seats") / "tests" / "runners.toml").read_text(encoding="utf-8"))
    files = _list(repo, "--cached")
    for runner in known["runners"]:
        if sign := _find_sign(repo, files, runner["signs"]):
            settings = runner["settings"].replace("{sign}", _quoted(sign))
            lines = [
                f'To run the change\'s {runner["name"]} tests in a sandbox, add "tests" to the panel and use this:',
                "[seats.tests]",
                'kind = "tests"',
                *_with_generated(settings, repo, runner.get("generated", [])).splitlines(),
            ]
            return "\n" + "".join(f"# {line}\n" for line in lines)
    return ""


def _find_sign(repo: Repo, files: Sequence[str], signs: Mapping[str, str]) -> str | None:
    for pattern, expression in signs.items():
        for name in [name for name in files if fnmatchcase(name, pattern)][:_MOST_FILES]:
            file = repo.root / name
            if file.is_file() and re.search(expression, file.read_text(encoding="utf-8", errors="replace")):
                return name
    return None


def _with_generated(settings: str, repo: Repo, patterns: Sequence[str]) -> str:
    """Add to the mounts those ignored paths which an install makes, and which the tests cannot do without."""
    ignored = _list(repo, "--ignored", "--directory") if patterns else []
    found = [_quoted(name) for name in ignored if any(fnmatchcase(name, each) for each in patterns)]
    return re.sub(
        r"(?<=mount = \[)[^]]*", lambda given: ", ".join(filter(None, [given[0], *found])), settings
    )


def _list(repo: Repo, *flags: str) -> list[str]:
    """Return paths of the checkout, those nearest to its root first."""
    records = repo.git.records("ls-files", "-z", "--others", "--exclude-standard", *flags)
    return sorted(
        (os.fsdecode(each).rstrip("/") for each in records), key=lambda name: (name.count("/"), name)
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
