"""`council status --all`: where every lane stands."""

from contextlib import ExitStack, closing
from pathlib import Path

from msgspec import structs

from council.app.log import log_entry
from council.app.places import open_record
from council.app.survey import Survey
from council.app.worktrees import worktree_of
from council.core.freshness import Freshness
from council.core.listings import LaneEntry
from council.core.memory import Run
from council.git.repo import Repo
from council.report import words
from council.store.record import Record

_MOST_RUNS = 50  # how far back a lane is searched for a run that was no trial


def list_lanes(cwd: Path) -> list[LaneEntry]:
    """Return a row for each lane, the one with the newest run first. No seat and no forge is asked."""
    with ExitStack() as stack:
        record = stack.enter_context(closing(open_record(Repo.find(cwd))))
        survey = Survey(cwd, stack)
        return [
            _row(record, run, run.pin.lane, survey) for run in record.runs.latest_by_lane() if run.pin.lane
        ]


def _row(record: Record, run: Run, lane: str, survey: Survey) -> LaneEntry:
    """Say what holds under the repository's policy, even if the lane's latest run was a trial of other seats."""
    logged = log_entry(record, run)
    worktree = worktree_of(run.request.cwd)
    entry = LaneEntry(
        lane=lane,
        state=logged.state,
        verdict=None,
        why=f"Wait for it with: {run.request.wait_command()}",
        open_concerns=(),
        run=run.id,
        run_verdict=logged.verdict,
        round=run.round,
        diff_sha=run.pin.diff_sha,
        worktree=str(worktree) if worktree else None,
    )
    if entry.state == "running":
        return entry
    asked = run
    if run.request.overrides_policy:
        asked = next(
            (each for each in record.runs.recent(_MOST_RUNS, lane) if not each.request.overrides_policy), run
        )
    request = structs.replace(asked.request, seat=(), adjudicator=None, config=None)
    now = survey.status_of(structs.replace(asked, request=request))
    last = record.runs.verdict(run.id) if isinstance(now, Freshness) or now.run is None else now
    entry = structs.replace(
        entry, open_concerns=tuple(each.id for each in last.concerns if each.is_open) if last else ()
    )
    if isinstance(now, Freshness):
        return structs.replace(entry, verdict="STALE" if now.now == "STALE" else None, why=now.why)
    return structs.replace(entry, verdict=now.verdict, why=words.outcome(now) if now.run else now.reasons[0])
