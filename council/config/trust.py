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
        if why and not _stamp(project, _whole(source, project)).exists():
            raise CouncilError(
                f"{source.file.label} is not trusted: {why}, and a change may not choose its own gate.",
                "Read it, then run: council trust",
            )


def trust(source: Source, project: Project) -> None:
    """Approve the file's powers, and a checkout's file as it stands."""
    whole = [_whole(source, project)] if source.origin == "checkout" else []
    for approved in (powers(source.file), *whole):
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
    added = (name for name in _only_here(source, project) if name in changed)
    return next((f"the change adds {name}, which it names" for name in added), None)


def _whole(source: Source, project: Project) -> object:
    return source.file.text, {name: source.read(name) for name in _only_here(source, project)}


def _only_here(source: Source, project: Project) -> list[str]:
    """The files that a checkout's policy names and that cannot be taken from the default branch."""
    tree, names = project.default_tree, map(posixpath.normpath, source.file.named_files())
    return [name for name in names if not tree or tree.read(name) is None]


def _stamp(project: Project, approved: object) -> Path:
    """One file for each approval, so that no lock is needed and deleting it takes the approval back."""
    return config_folder() / "trusted" / digest(project.identity, approved)
