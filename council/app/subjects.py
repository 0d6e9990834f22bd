"""Reading what a request asks to have reviewed."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from council.core.diff import Excluded
from council.core.errors import CouncilError
from council.core.request import Request
from council.core.subject import Subject
from council.git import subjects
from council.git.repo import Repo
from council.git.saved import read_within_limit

if TYPE_CHECKING:
    from council.forge.pull import Pull


class SubjectReader:
    """Reads a request's subject: once to pin it, and again after the review to see whether it has moved."""

    def __init__(
        self,
        request: Request,
        repo: Repo | None,
        pull: "Pull | None",
        scratch: Path,
        excluded: Excluded,
        unmasked: Excluded,
        patch: bytes | None = None,
    ) -> None:
        """`patch` stands in for a `--diff` that is not a file, since a pipe can be read only once."""
        self._request = request
        self._repo = repo
        self._pull = pull
        self._scratch = scratch
        self._excluded, self._unmasked = excluded, unmasked
        self._patch = patch
        self._branch: Subject | None = None

    def read(self) -> Subject:
        """Return the subject as it is now."""
        request = self._request
        subject = self._read_diff()
        return structs.replace(
            subject, pin=structs.replace(subject.pin, lane=request.lane or subject.pin.lane)
        )

    def _read_diff(self) -> Subject:
        request, repo, scratch, excluded = self._request, self._repo, self._scratch, self._excluded
        if self._pull:
            return self._pull.subject(excluded)
        if request.diff:
            label = "the patch on stdin" if request.diff == "-" else request.diff
            return subjects.patch(self._read_patch(request.diff), label, excluded=excluded)
        if request.doc:
            return subjects.document(repo, Path(request.cwd) / request.doc, scratch)
        if repo is None:
            raise CouncilError(
                f"{request.cwd} is not in a git repository.",
                "Go to one, or name what to review: --diff FILE, --doc FILE or --pr URL.",
            )
        if request.range:
            return subjects.commit_range(repo, request.range, scratch, excluded=excluded)
        if request.staged:
            return subjects.staged(repo, scratch, excluded=excluded)
        if request.worktree:
            return subjects.worktree(repo, request.base, scratch, excluded=excluded, unmasked=self._unmasked)
        self._branch = subjects.branch(
            repo, request.base, scratch, name=request.branch, excluded=excluded, known=self._branch
        )
        return self._branch

    def _read_patch(self, name: str) -> bytes:
        """Read a file anew each time, since it may change. Read a pipe once, and keep what it gave."""
        if name != "-" and Path(self._request.cwd, name).is_file():
            return read_patch(self._request, self._excluded)
        if not self._patch:
            self._patch = read_patch(self._request, self._excluded)
        return self._patch


def read_patch(request: Request, excluded: Excluded | None = None) -> bytes:
    """Return the bytes of `--diff`, from its file or from stdin. One that is over the limit is refused."""
    if request.diff != "-":
        try:
            with Path(request.cwd, str(request.diff)).open("rb") as file:
                return read_within_limit(file, excluded)
        except OSError as error:
            hint = "Name a patch file, or - for stdin."
            raise CouncilError(f"--diff {request.diff}: {error.strerror}.", hint) from None
    if sys.stdin is None or sys.stdin.isatty():
        raise CouncilError(
            "--diff - reads a patch from stdin, and none is piped in.", "git diff | council gate --diff -"
        )
    return read_within_limit(sys.stdin.buffer, excluded)
