"""Collecting what the author says that a change is for."""

from pathlib import Path
from typing import TYPE_CHECKING

from council.config.settings import decode_text
from council.core.errors import CouncilError
from council.core.intent import MAX_CONTEXT_BYTES, Intent
from council.core.request import Request
from council.core.subject import Pin
from council.git.conversions import refuse_filtered
from council.git.repo import Repo

if TYPE_CHECKING:
    from council.forge.pull import Pull


def read_intent(request: Request, pin: Pin, repo: Repo | None, pull: "Pull | None") -> Intent:
    """Read the pull request's title and description, the commit messages, and each `--context` file."""
    context = _read_context(request, repo)
    if pull and pull.request:
        return Intent(
            title=pull.request.title,
            description=pull.request.description,
            commit_messages=tuple(pull.commit_messages()),
            context=context,
        )
    if repo and pin.base and pin.head:
        return Intent(commit_messages=tuple(commit_messages(repo, pin.base, pin.head)), context=context)
    return Intent(context=context)


def commit_messages(repo: Repo, base: str, head: str) -> list[str]:
    """Return the messages of the commits from `base` to `head`, oldest first, without those of merges."""
    log = ("log", "--reverse", "--no-merges", "--no-show-signature", "--max-count=250", "--encoding=UTF-8")
    done = repo.git.attempt(*log, "-z", "--format=%B", head, f"^{base}", "--")
    return [message for message in decode_text(done.stdout).split("\0") if message.strip()]


def _read_context(request: Request, repo: Repo | None) -> dict[str, str]:
    texts: dict[str, str] = {}
    room = MAX_CONTEXT_BYTES
    for name in request.context:
        refuse_filtered(repo, Path(request.cwd, name), "--context")
        try:
            with Path(request.cwd, name).open("rb") as file:
                data = file.read(room + 1)
        except OSError as error:
            raise CouncilError(f"--context {name}: {error.strerror}.", "Name a text file.") from None
        room -= len(data)
        if room < 0:
            raise CouncilError(
                f"--context {name}: the context files may hold {MAX_CONTEXT_BYTES:,} bytes in all.",
                "Give only the part that describes this change.",
            )
        text = decode_text(data)
        if "\0" in text:
            raise CouncilError(f"--context {name}: it is not text.", "Save it as plain text or Markdown.")
        texts[name] = text
    return texts
