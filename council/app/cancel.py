"""`council cancel`."""

import time
from contextlib import closing
from pathlib import Path

from council.app.log import log_entry
from council.app.places import open_record
from council.app.worktrees import current_branch, worktree_of
from council.core.errors import Unavailable
from council.core.listings import LogEntry
from council.core.memory import Run
from council.git.repo import Repo
from council.store.record import Record
from council.store.runs import EVERY_SEAT

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.05


def cancel(cwd: Path, *, name: str | None, lane: str | None) -> list[LogEntry]:
    """End the runs in progress of one lane, by default this one, or the run that `name` names.

    Return those runs once they have stopped their seats. What the seats had found stays in the record.
    """
    repo = Repo.find(cwd)
    with closing(open_record(repo)) as record:
        if name is not None:
            chosen = [record.runs.find(name)]
        elif lane is not None:
            chosen = [run for run in record.runs.unended() if run.pin.lane == lane]
        else:
            chosen = _runs_here(record, repo, cwd)
        live = [run for run in chosen if record.runs.is_alive(run)]
        for run in live:
            record.runs.cancel(run.id, EVERY_SEAT)
        for run in live:
            _wait_for_end(record, run)
        return [log_entry(record, run) for run in live]


def _runs_here(record: Record, repo: Repo | None, cwd: Path) -> list[Run]:
    """Return the unended runs of the current branch, and those in no lane that were started in this worktree."""
    branch = current_branch(repo)
    runs = []
    for run in record.runs.unended():
        if run.pin.lane:
            is_ours = run.pin.lane == branch
        elif repo:
            is_ours = worktree_of(run.request.cwd) == repo.root
        else:
            is_ours = Path(run.request.cwd) == cwd
        if is_ours:
            runs.append(run)
    return runs


def _wait_for_end(record: Record, run: Run) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while record.runs.is_alive(record.runs.find(run.id)):
        if time.monotonic() > deadline:
            raise Unavailable(
                f"Run {run.id} was asked to end, and has not. Its process, {run.pid}, may be suspended.",
                "It ends as soon as that process goes on.",
            )
        time.sleep(_POLL_SECONDS)
