"""Work that an agent's diff no longer holds: it is on the default branch, ignored, or inside a submodule."""

import glob
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePosixPath

from msgspec import structs

from council.app.job import open_job
from council.app.refs import Branches
from council.app.worktrees import runs_started_in
from council.core.diff import FileDiff, Hunk
from council.core.digest import short
from council.core.encoding import decode
from council.core.findings import Skipped
from council.core.fingerprint import Prints, fingerprint_of
from council.core.request import Request
from council.core.subject import LEFT_OUT
from council.core.verdict import Concern
from council.gate.clearance import clearance
from council.git.hunks import split_lines
from council.git.repo import Branch, Repo
from council.git.subjects import EmptyDiff
from council.report import brief
from council.report.escape import one_line
from council.review.states import binds
from council.store.record import Record
from council.store.stops import Seen

_MOST_RUNS = 20  # of a worktree, in which to look for blockers whose files are now ignored


class OutsideTheDiff:
    """Follows the default branch for one worktree's stop hook, and notes in `seen` how far it has got."""

    def __init__(self, repo: Repo, record: Record, request: Request, seen: Seen) -> None:
        self._repo, self._record, self._request, self._seen = repo, record, request, seen
        self._runs = runs_started_in(repo, record, _MOST_RUNS)
        self._default = default = repo.default_branch()
        self.base: str | None = None  # where the gate must start, if not where it usually does
        self._is_ours = False  # the default branch is only here, and no other worktree commits to it
        if default is None:
            return
        bases = [run.pin.base for run in reversed(self._runs) if run.pin.kind in ("branch", "worktree")]
        since = next(filter(None, [seen.default_tip, *bases]), None)
        self._has_past = bool(seen.default_tip or bases)
        seen.default_tip = since and repo.git.ask("merge-base", since, default.sha)
        if not default.remote:
            self._is_ours = Branches.read(repo).checkouts.get(default.name, repo.root) == repo.root
            if repo.current_branch() == default.name and seen.default_tip != default.sha:
                self.base = seen.default_tip

    def news(self, left_out: Sequence[Skipped]) -> list[str]:
        """Return what the person has not been told yet, now that the diff itself is cleared or empty."""
        unread = [
            f"council: {one_line(each.path)} was not reviewed ({each.reason})."
            for each in left_out
            if each.reason in LEFT_OUT
        ]
        standing = [*unread, *self._ignored()]
        new = [message for message in standing if message not in self._seen.told]
        self._seen.told = standing
        return [*self._landed(), *new]

    def _landed(self) -> list[str]:
        """Look at what has reached the default branch since the last stop."""
        default, since = self._default, self._seen.default_tip
        if default is None:
            return []
        self._seen.default_tip = default.sha
        is_on_it = self._is_ours and self._repo.current_branch() == default.name
        if since is None and is_on_it and (self._has_past or self._repo.commit("HEAD^")):
            return [
                f"council: with no remote, it cannot tell which commits on {default.name} are new. Those up to"
                f" {short(default.sha)} were not gated, and later ones will be."
            ]
        if since in (None, default.sha) or self.base:
            return []
        request = structs.replace(
            self._request, worktree=False, range=f"{short(since)}..{short(default.sha)}"
        )
        with ExitStack() as stack:
            try:
                memory = open_job(request, stack).memory
            except EmptyDiff:
                return []
            history = memory.history(0, memory.unjudged(self._record.lanes.id_for))
            blockers = [
                each for each in history.carried(memory.change.pin.diff_sha) if binds(each, memory.policy)
            ]
            if (
                (self._is_ours or self._has_pushed(default))
                and not blockers
                and clearance(memory).verdict != "PASS"
            ):
                return [
                    f"council: new commits on {default.name} have no PASS. Gate them with: {request.gate_command()}"
                ]
        return [brief.left_unfixed(concern, f"is now on {default.name}") for concern in blockers]

    def _has_pushed(self, default: Branch) -> bool:
        """Return whether this worktree's head is on the remote's default branch by a push, and not by a fetch."""
        last = self._repo.git.ask(
            "log", "--walk-reflogs", "-1", "--format=%gs", f"{default.remote}/{default.name}", "--"
        )
        return last == "update by push" and self._repo.head() == default.sha

    def _ignored(self) -> list[str]:
        """Find the blockers of this worktree's runs whose code is still on the disk, in a file that git ignores."""
        blockers: dict[str, Concern] = {}
        for verdict in filter(None, (self._record.runs.verdict(run.id) for run in reversed(self._runs))):
            # A seat calls a concern fixed when its file leaves the diff, so that does not count.
            blockers |= {each.id: each for each in verdict.concerns if each.path and each.state != "fixed"}
        messages = []
        for concern in (each for each in blockers.values() if each.is_open):
            name = f":(glob)**/{glob.escape(PurePosixPath(concern.path or '').name)}"
            ignored = self._repo.git.records(
                "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", name
            )
            if any(_holds(self._repo.root / os.fsdecode(file), concern) for file in ignored):
                messages.append(
                    brief.left_unfixed(concern, "is still on the disk, in a file that git now ignores")
                )
        return messages


def _holds(file: Path, concern: Concern) -> bool:
    text = decode(file.read_bytes()).text if file.is_file() else ""
    rows = tuple(f"+{line}" for line in split_lines(text))
    added = FileDiff(file.name, file.name, "added", (), (Hunk("", 0, 1, rows),))
    return Prints([added]).brings(fingerprint_of(concern))
