"""A job's view of the record: recalling its lane, and handing the lane to another machine."""

import time
from collections.abc import Sequence

from msgspec import structs

from council.core.digest import digest
from council.core.memory import LaneState, Run, Standing
from council.core.subject import Subject
from council.core.verdict import Concern
from council.gate.job import Job
from council.review.recall import Memory, recall
from council.store.record import Record


def remember(record: Record, subject: Subject, policy_sha: str, round: int) -> Memory:
    return recall(record.lanes.history(subject), subject.pin.diff_sha, policy_sha, round)


def standing_of(run: Run, concerns: Sequence[Concern], *, official: bool) -> Standing:
    return Standing(
        run=run.id,
        lane=run.pin.lane,
        round=run.round,
        diff_sha=run.pin.diff_sha,
        policy_sha=run.policy_sha,
        official=official,
        concerns=tuple(concerns),
    )


def export_lane(job: Job, run_id: str) -> LaneState:
    """The lane after that run: its concerns as the last round left them and as they stand, and this diff's answers."""
    run = job.record.runs.find(run_id)
    memory = remember(job.record, job.subject, run.policy_sha, run.round)
    here = [concern for id, concern in memory.known.items() if id in memory.seen_here]
    before = memory.before | {id: each for id, each in memory.known.items() if id not in memory.seen_here}
    now = standing_of(run, here, official=job.policy.official)
    earlier = structs.replace(now, round=run.round - 1, diff_sha="", concerns=tuple(before.values()))
    answers = (structs.replace(each, transcript=None) for each in job.record.lanes.answers(job.pin.diff_sha))
    return LaneState(standings=(earlier, now), answers=tuple(answers))


def import_lane(job: Job, state: LaneState) -> None:
    """Take a state into the job's lane, unless this record wrote it or has it already."""
    if not state.standings:
        return
    record, last = job.record, state.standings[-1]
    id = f"import-{digest(job.pin.lane, state)[:16]}"
    with record.db.transaction():
        if record.runs.get(last.run) or record.runs.get(id):
            return
        pin = structs.replace(job.pin, diff_sha=last.diff_sha)
        now = time.time()
        record.runs.add(
            Run(
                id=id,
                purpose="import",
                request=job.request,
                pin=pin,
                policy_sha=last.policy_sha,
                round=last.round,
                started=now,
                ended=now,
            )
        )
        for standing in state.standings:
            record.lanes.save_standing(structs.replace(standing, run=id, lane=pin.lane))
        for answer in state.answers:
            record.lanes.save_answer(id, answer)
