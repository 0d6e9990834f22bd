"""Talking to a git server with nobody at the keyboard."""

import base64
import re
from urllib.parse import urlsplit

from council.core.errors import Unavailable
from council.git.process import Git, GitError

_QUIET = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-prune")
_REFUSED = re.compile(r"unadvertised object|not our ref|find remote ref|does not support shallow")
_DENIED = re.compile(r"could not read (Username|Password)|Authentication failed|error: 40[13]|not found")


class Refused(Unavailable):
    """The server answered, but will not send what was asked for in this way."""


def unattended(git: Git) -> Git:
    """No prompt, no wait on a dead connection, and no housekeeping that outlives the command."""
    return git.with_env(
        GIT_TERMINAL_PROMPT="0",
        GIT_ASKPASS="",
        GCM_INTERACTIVE="never",
        SSH_ASKPASS="false",
        SSH_ASKPASS_REQUIRE="force",
    ).with_config(
        ("http.lowSpeedLimit", "1"),
        ("http.lowSpeedTime", "120"),
        ("gc.auto", "0"),
        ("maintenance.auto", "false"),
        ("fetch.writeCommitGraph", "false"),
    )


def authorised(git: Git, url: str, token: str | None) -> Git:
    """The token goes to the origin of this URL and nowhere else."""
    parts = urlsplit(url)
    if not token or parts.scheme not in ("http", "https"):
        return git
    origin = f"http.{parts.scheme}://{parts.netloc.rpartition('@')[2]}/"
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    return git.with_config(
        (f"{origin}.extraHeader", ""),  # drops a header from the user's settings: two are an error
        (f"{origin}.extraHeader", f"Authorization: Basic {secret}"),
        (f"{origin}.followRedirects", "false"),  # git would send the header on to the new host
    )


def fetch(git: Git, remote: str, *args: str, stdin: bytes = b"") -> None:
    reach(git, "fetch", *_QUIET, remote, *args, stdin=stdin)


def reach(git: Git, *args: str, stdin: bytes = b"") -> str:
    try:
        return git.text(*args, stdin=stdin)
    except GitError as error:
        if _REFUSED.search(error.said):
            raise Refused(error.message, "If the branch was just pushed to, run again.") from None
        if _DENIED.search(error.said):
            raise Unavailable(error.message, "Check that your token may read the repository.") from None
        raise Unavailable(
            error.message, "Check the network and the repository's URL, then run again."
        ) from None
