"""What git can tell of the work that an earlier run saw: whether it has been carried here, or thrown away."""

import platform
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from council.core.memory import Run
from council.core.subject import Pin
from council.git.process import Git, as_lines
from council.git.repo import Repo

_REFLOG = ("log", "--walk-reflogs", "--no-show-signature", "--no-color", "--date=unix", "--format=%H %gd %gs")
_ENTRY = re.compile(r"^(?P<tip>[0-9a-f]+) \S*@\{(?P<time>\d+)\} (?P<message>.*)$", re.MULTILINE)
_MOST_COMMITS = 200


class Work:
    """The work of the change that has this pin."""

    def __init__(self, repo: Repo, pin: Pin, scratch: Path) -> None:
        self._repo, self._pin, self._scratch = repo, pin, scratch

    def has_commit_of(self, run: Run) -> bool:
        """Return whether the run's last commit is one of the change's own."""
        return run.pin.head != run.pin.base and run.pin.head in self._commits

    def has_copy_of(self, run: Run, diff: bytes) -> bool:
        """Return whether one of the change's commits is a squash of a branch's diff, or a copy of its last commit."""
        if not self._is_a_branch(run.pin.lane):
            return False
        if run.pin.head and run.pin.head != run.pin.base:
            diff += self._patches_of([run.pin.head])
        return not self._patch_ids(self._patches_of(self._commits)).isdisjoint(self._patch_ids(diff))

    def is_kept(self, run: Run, path: str | None) -> bool:
        """Return whether the run's work goes on where it was, with its change to `path`."""
        repo, then = self._repo, run.pin
        if run.host != platform.node() and not (then.head and repo.commit(then.head)):
            return True  # the record has come from another clone, as from a CI cache, so this one cannot say
        if then.lane and self._is_a_branch(then.lane):
            return self._branch_lives(run, then.lane.removeprefix("push:"))
        # Such work has no name. Throwing it away, or starting again, makes git write the file and its index entry.
        checkout = Repo.find(Path(run.request.cwd)) if Path(run.request.cwd).is_dir() else None
        if checkout is None or path is None or not (then.lane or then.checkout or then.kind == "staged"):
            return False
        entry = checkout.git.text("ls-files", "--debug", "--", f":(literal){path}")
        written = re.search(r"mtime: (\d+):(\d+)", entry)
        return not written or int(written[1]) + int(written[2]) / 1e9 < run.started

    def _branch_lives(self, run: Run, branch: str) -> bool:
        """git deletes a branch's reflog with the branch, and hands it on when the branch is renamed."""
        entries = self._reflog(self._pin.lane)
        if not any(
            entry["message"].startswith(f"Branch: renamed refs/heads/{branch} to") for entry in entries
        ):
            entries = self._reflog(branch)
        is_local = run.pin.kind in ("branch", "worktree")
        if not entries or not entries[-1]["message"].startswith("branch: Created from"):
            return bool(entries) or not is_local or branch == self._pin.lane
        if run.started < int(entries[-1]["time"]):
            return False
        for entry in entries if is_local else ():
            if entry["tip"] == run.pin.head:
                return True
            if entry["tip"] == self._pin.base and entry["message"].startswith(("reset:", "branch: Reset")):
                return False
        return not is_local

    def _reflog(self, branch: str | None) -> list[re.Match[str]]:
        """Return where a branch has been, newest first."""
        return list(_ENTRY.finditer(self._repo.git.ask(*_REFLOG, f"refs/heads/{branch}", "--") or ""))

    @cached_property
    def _git(self) -> Git:
        return self._repo.objects(self._scratch).git

    @cached_property
    def _commits(self) -> list[str]:
        walk = ("rev-list", f"--max-count={_MOST_COMMITS}", f"{self._pin.base}..{self._pin.head}")
        return (self._git.ask(*walk) or "").split()

    def _is_a_branch(self, lane: str | None) -> bool:
        default = self._repo.default_branch()
        return lane is not None and not (default and lane.removeprefix("push:") == default.name)

    def _patches_of(self, commits: Sequence[str]) -> bytes:
        return self._git.attempt("diff-tree", "--stdin", "-p", "-M", stdin=as_lines(*commits)).stdout

    def _patch_ids(self, patches: bytes) -> set[str]:
        return set(self._git.text("patch-id", "--stable", stdin=patches).split()[::2])
