"""`council gate --dry-run`: what would be sent, and to whom."""

from collections.abc import Sequence
from contextlib import ExitStack

from council.app.job import Job, open_job
from council.core.change import Change
from council.core.masks import Masks
from council.core.memory import Answer
from council.core.policy import Policy
from council.core.preview import PlannedSeat, Preview
from council.core.request import Request, shell_words
from council.core.seat import Seat
from council.core.text import size
from council.gate.planning import GatePlan, plan_gate
from council.panel.plan import Plan
from council.panel.review import reusable_answers
from council.review.briefs import Brief


def dry_run(request: Request, *, fresh: bool = False) -> Preview:
    """Plan the gate as a real run would, and ask no seat."""
    with ExitStack() as stack:
        return preview(open_job(request, stack, fresh=fresh))


def preview(job: Job) -> Preview:
    """Return what a gate on the job would send."""
    change, policy, pin = job.change, job.policy, job.change.pin
    plan = plan_gate(change, policy, job.context)
    return Preview(
        subject=pin.label,
        diff_sha=pin.diff_sha,
        policy_sha=policy.sha,
        policy_source=policy.source,
        head=pin.head,
        base=pin.base,
        lane=pin.lane,
        round=plan.round,
        files=change.paths,
        not_reviewed=change.not_reviewed,
        open_concerns=[brief.concern.id for brief in plan.briefs if brief.required],
        advisories=[brief.concern.id for brief in plan.briefs if not brief.required],
        seats=_planned_seats(plan, plan.reusable),
        notes=[*plan.notes, *_unreadable_files(change), *_code_that_would_run(policy)],
    )


def _unreadable_files(change: Change) -> list[str]:
    notes = []
    for file in change.files:
        if file.unreadable:
            notes.append(f"{file.path} cannot be read as text, which blocks unless a person waives it.")
    return notes


def _code_that_would_run(policy: Policy) -> list[str]:
    notes = []
    for seat in policy.panel:
        if seat.kind == "tests" and seat.sandbox == "none":
            notes.append(f"{seat.name} would run the change's code with no sandbox.")
        elif seat.kind == "tests":
            notes.append(f"{seat.name} would run the change's code in a sandbox.")
        if seat.reproduce:
            notes.append("The adjudicator would also be asked for reproducers, if a model raises a concern.")
    return notes


def _planned_seats(gate: GatePlan, earlier: Sequence[Answer]) -> list[PlannedSeat]:
    change, policy = gate.change, gate.policy
    if not gate.panel:
        return []
    planned = []
    for place in gate.panel:
        for seat in policy.with_fallbacks(place):
            planned.append(_planned_seat(gate.seats[seat.name], place, gate.briefs, earlier))
    if policy.adjudicator:
        for seat in policy.with_fallbacks(policy.adjudicator):
            plan = Plan(change, policy, seat, "adjudicate")
            planned.append(_planned_seat(plan, policy.adjudicator, (), ()))
    return planned


def _planned_seat(plan: Plan, place: Seat, briefs: Sequence[Brief], earlier: Sequence[Answer]) -> PlannedSeat:
    """Describe one plan. `place` is the seat that it is for, or in whose place it would be asked."""
    seat = plan.seat
    batches = plan.batches(briefs)
    prompt_bytes = 0
    if not seat.is_tool:
        prompt_bytes = sum(size(plan.prompt(batch).text) for batch in batches)
    return PlannedSeat(
        name=seat.name,
        role=plan.role,
        scope=plan.scope,
        reached_by=Masks([seat]).text(_reached_by(seat)),
        tool=seat.is_tool,
        stands_in_for=None if seat is place else place.name,
        parts=len(batches),
        prompt_bytes=prompt_bytes,
        reused=all(reusable_answers(plan, batches, earlier)),
    )


def _reached_by(seat: Seat) -> str:
    if seat.command:
        return seat.preset or shell_words(seat.command)
    if seat.is_tool:
        return "built in"
    return f"{seat.model} at {seat.base_url or seat.cloud or seat.kind}"
