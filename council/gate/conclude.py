"""Putting a verdict together: its pin, its receipts, its judgement and the way to green."""

import time
from collections.abc import Sequence

from msgspec import structs

from council.core.change import Change
from council.core.findings import Skipped
from council.core.masks import Masks
from council.core.memory import Answer
from council.core.outcome import Reviewed, SeatResult
from council.core.policy import Policy
from council.core.request import Request
from council.core.staleness import Staleness
from council.core.verdict import Concern, Gap, Receipt, Verdict
from council.gate.notes import answer_notes, mask_notes, review_notes, ruling_notes
from council.panel.run import ActiveRun
from council.review.decide import decide
from council.review.evidence import evidence_of
from council.review.steps import next_steps


def now() -> str:
    """Return the time in the form that verdicts use."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def blank_verdict(change: Change, policy: Policy, round: int) -> Verdict:
    """Return a STALE verdict that has the change's pin and the policy, and nothing judged."""
    pin = change.pin
    return Verdict(
        run=None,
        verdict="STALE",
        diff_sha=pin.diff_sha,
        policy_sha=policy.sha,
        head=pin.head,
        base=pin.base,
        lane=pin.lane,
        round=round,
        not_reviewed=change.not_reviewed,
        kind=pin.kind,
        subject=pin.label,
        at=now(),
        official=policy.official,
        strict_base=policy.strict_base,
    )


def draft_verdict(
    run: ActiveRun,
    change: Change,
    policy: Policy,
    answers: Sequence[Answer],
    results: Sequence[SeatResult],
    adjudicators: Sequence[Receipt],
) -> Verdict:
    """Return all of a run's verdict but the judgement, which `conclude` adds."""
    reviews = [result.review for result in results if result.review]
    tools_only = _only_tools_reviewed(change, policy, reviews)
    masked = change.masks.listed(change.files) if policy.models or adjudicators else ()
    return structs.replace(
        blank_verdict(change, policy, run.stored.round),
        run=run.id,
        seats=(*_receipts(results), *adjudicators),
        pattern_checks_only=tools_only,
        unchecked=_unchecked(reviews, tools_only=tools_only),
        evidence=tuple(evidence_of(reviews)),
        masked=masked,
        cost_usd=run.spent,
        notes=(
            *review_notes(change, policy, reviews),
            *mask_notes(masked),
            *answer_notes(answers),
            *run.notes,
        ),
    )


def conclude(
    draft: Verdict,
    concerns: Sequence[Concern],
    gaps: Sequence[Gap],
    policy: Policy,
    request: Request,
    staleness: Staleness | None = None,
) -> Verdict:
    """Complete a verdict with what `decide` makes of the concerns and gaps, and with its next steps.

    The draft's own verdict, concerns and gaps are replaced, so `gaps` must hold every gap that still stands.
    `staleness` takes a PASS away. On any other verdict it is a note.
    """
    kind, reasons = decide(concerns, gaps)
    notes = tuple(dict.fromkeys([*draft.notes, *ruling_notes(concerns)]))
    if staleness and kind == "PASS":
        kind = "STALE" if staleness.certain else "INCONCLUSIVE"
        reasons = (staleness.why,)
    elif staleness and staleness.certain:
        notes = (staleness.why, *notes)
    verdict = structs.replace(
        draft,
        verdict=kind,
        reasons=reasons,
        concerns=tuple(concerns),
        gaps=tuple(gap.text for gap in gaps),
        gap_kinds=tuple(gap.kind for gap in gaps),
        notes=notes,
    )
    return with_steps(Masks().within(verdict), policy, request)


def with_steps(verdict: Verdict, policy: Policy, request: Request) -> Verdict:
    """Return the verdict with its way to green."""
    return structs.replace(verdict, next_steps=tuple(next_steps(verdict, request, policy)))


def _receipts(results: Sequence[SeatResult]) -> list[Receipt]:
    """Return the receipt of each seat of the panel, then of each fallback that was asked."""
    by_name = {}
    for result in results:
        receipt = result.outcomes[0].receipt
        by_name[receipt.name] = receipt
    for result in results:
        for outcome in result.outcomes[1:]:
            by_name.setdefault(outcome.receipt.name, outcome.receipt)
    return list(by_name.values())


def _only_tools_reviewed(change: Change, policy: Policy, reviews: Sequence[Reviewed]) -> bool:
    if not change.files:
        return False
    if not reviews:
        return not policy.models
    return all(review.receipt.tool for review in reviews)


def _unchecked(reviews: Sequence[Reviewed], *, tools_only: bool) -> tuple[Skipped, ...]:
    """Return the files that a tool could not parse and, if no model read them, those that no rule covers."""
    unchecked = []
    for review in reviews:
        for answer in review.answers:
            for skipped in answer.unchecked:
                if tools_only or not skipped.is_out_of_scope:
                    unchecked.append(skipped)
    return tuple(dict.fromkeys(unchecked))
