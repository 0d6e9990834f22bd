"""A repository's policy may run programs and send keys only once the user has approved it."""

import os
import posixpath
from collections.abc import Collection
from pathlib import Path

from council.config.places import config_folder
from council.config.settings import ConfigFile, Table
from council.config.source import Project, Source
from council.core.digest import digest
from council.core.errors import CouncilError
from council.core.policy import POLICY_FILE

_POWERS = ("command", "args", "base_url", "api_key_env", "env", "set_env")


def powers(file: ConfigFile) -> dict[str, Table]:
    """The settings that choose a program, a host or a credential, by seat."""
    granted = {
        name: {key: table[key] for key in _POWERS if key in table}
        for name, table in file.settings.seats.items()
    }
    return {name: table for name, table in granted.items() if table}


def require_trust(source: Source, project: Project, changed: Collection[str], command: str) -> None:
    if source.origin == "default_branch":
        seats = powers(source.file)
        if seats and os.environ.get("COUNCIL_TRUST") != "1" and not _stamp(project, seats).exists():
            keys = sorted({key for table in seats.values() for key in table})
            raise CouncilError(
                f"{source.file.label} sets {', '.join(keys)} for {', '.join(seats)}, and you have not trusted that.",
                f"Read it, then run: {command}",
            )
    elif source.origin == "checkout":
        why = _why_not_the_users_own(source, project, changed)
        if why and not _stamp(project, source.file.text).exists():
            raise CouncilError(
                f"{source.file.label} is not trusted: {why}, and a change may not choose its own gate.",
                "Read it, then run: council trust",
            )


def trust(file: ConfigFile, project: Project, *, whole: bool) -> None:
    """Approve the file's powers; with `whole`, also this very text as the checkout's policy."""
    for approved in (powers(file), file.text) if whole else (powers(file),):
        stamp = _stamp(project, approved)
        try:
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.write_text(f"{project.identity}\n", encoding="utf-8")
        except OSError as error:
            raise CouncilError(f"Cannot write to {stamp.parent}: {error.strerror}.") from None


def _why_not_the_users_own(source: Source, project: Project, changed: Collection[str]) -> str | None:
    if POLICY_FILE in {path.lower() for path in changed}:
        return "it is part of the change"
    if project.is_tracked(POLICY_FILE):
        return "it is tracked but not on the default branch"
    for name in map(posixpath.normpath, source.file.settings.instructions):
        if name in changed and not (project.default_tree and project.default_tree.read(name) is not None):
            return f"the change adds its instructions, {name}"
    return None


def _stamp(project: Project, approved: object) -> Path:
    """One file for each approval, so that no lock is needed and deleting it takes the approval back."""
    return config_folder() / "trusted" / digest(project.identity, approved)
