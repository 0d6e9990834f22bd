"""Handing a lane to another machine, which has no record of it."""

import time

from msgspec import structs

from council.core.digest import digest
from council.core.memory import LaneState, Run
from council.gate.earlier import file_digests
from council.gate.memory import Memory, standing_of

_MOST_REVIEWED = 200  # digests of reviewed files. Without its digest, no concern in a file counts as late.


def export_lane(memory: Memory, run_id: str) -> LaneState:
    """Return the lane after a run: its concerns before this round and now, and the answers on this diff."""
    run = memory.record.runs.find(run_id)
    history = memory.history(run.round)
    known = [history.shown(concern) for concern in history.concerns.values()]
    before = history.last_round | {each.id: each for each in known if each.id not in history.judged_here}
    now = standing_of(
        run, [each for each in known if each.id in history.judged_here], official=memory.policy.official
    )
    earlier = structs.replace(now, round=run.round - 1, diff_sha="", concerns=tuple(before.values()))
    reviewed = history.reviewed.intersection(file_digests(memory.change.files).values())
    now = structs.replace(now, reviewed=tuple(sorted(reviewed)[:_MOST_REVIEWED]))
    answers = tuple(structs.replace(answer, transcript=None) for answer in memory.answers())
    return LaneState(standings=(earlier, now), answers=answers, content=memory.content)


def import_lane(memory: Memory, state: LaneState, head: str | None) -> None:
    """Add a state that was made on `head` to the change's lane, unless this record wrote it or has it already."""
    record, pin = memory.record, memory.change.pin
    last = state.standings[-1]
    run_id = f"import-{digest(pin.lane, state)[:16]}"
    with record.db.transaction():
        if record.runs.get(last.run) or record.runs.get(run_id):
            return
        now = time.time()
        record.runs.add(
            Run(
                id=run_id,
                purpose="import",
                request=memory.context.request,
                pin=structs.replace(pin, diff_sha=last.diff_sha, head=head, base=last.base),
                policy_sha=last.policy_sha,
                round=last.round,
                started=now,
                ended=now,
            )
        )
        concerns = {concern.id: concern for standing in state.standings for concern in standing.concerns}
        for entry in record.waivers.in_force(concerns):
            was_posted = any(
                run.request.post or run.purpose == "import" for run, _ in memory.places_of(entry)
            )
            if was_posted and concerns[entry.concern].waiver != entry.waiver:
                record.waivers.take_back(entry, run_id)
        for concern in concerns.values():
            if concern.waiver:
                record.waivers.give(concern, concern.waiver, run_id)
        for standing in state.standings:
            # Only this record's own runs may say that a seat need not read a file again.
            record.lanes.save_standing(structs.replace(standing, run=run_id, lane=pin.lane, readings={}))
        for answer in state.answers:
            record.lanes.save_answer(run_id, answer)
        if state.content:
            record.lanes.save_content(run_id, state.content)
