"""Putting concerns to the adjudicator."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from msgspec import structs

from council.core.change import Change
from council.core.findings import Ruling
from council.core.policy import Policy
from council.core.seat import Seat
from council.core.verdict import Concern, Receipt
from council.panel.attempt import Attempt
from council.panel.plan import Batch, Plan
from council.panel.run import ActiveRun
from council.panel.supervise import OUTAGES, Supervisor, together
from council.review.anchor import Code
from council.review.briefs import Brief
from council.review.reproducers import refutes
from council.review.rulings import usable_ruling
from council.review.states import Ruled


class Rulings(NamedTuple):
    usable: Sequence[Ruled] = ()
    receipts: Sequence[Receipt] = ()  # the adjudicator's, then that of each fallback that was asked


def adjudicate(
    run: ActiveRun,
    change: Change,
    policy: Policy,
    code: Code,
    briefs: Sequence[Brief],
) -> Rulings:
    """Ask the policy's adjudicator to rule on the concerns in `briefs`."""
    if policy.adjudicator is None or not briefs:
        return Rulings()
    adjudication = _Adjudication(run, change, policy, policy.adjudicator, code)
    return run.run_seats(lambda: adjudication.rule_on(briefs))


async def ask_with_fallbacks(
    run: ActiveRun, policy: Policy, adjudicator: Seat, ask: Callable[[Seat], Awaitable[Receipt]]
) -> list[Receipt]:
    """Ask the adjudicator and then, if its service is out, each of its fallbacks until one answers."""
    own = await ask(adjudicator)
    receipts = [own]
    if own.reason in OUTAGES:
        for name in adjudicator.fallback:
            receipt = await ask(policy.fallbacks[name])
            receipts.append(receipt)
            if receipt.state == "reviewed":
                run.note(f"{name} sat in for the adjudicator, {own.name} ({own.reason}).")
                receipts[0] = structs.replace(own, fallback=name)
            if receipt.state in ("reviewed", "cancelled"):
                break
    return receipts


class _Adjudication:
    def __init__(
        self,
        run: ActiveRun,
        change: Change,
        policy: Policy,
        adjudicator: Seat,
        code: Code,
    ) -> None:
        self._run = run
        self._change = change
        self._policy = policy
        self._adjudicator = adjudicator
        self._code = code
        self._ruled: dict[str, Ruled] = {}
        self._upheld: list[Ruling] = []  # by attempts that failed; a retry cannot take these back

    async def rule_on(self, briefs: Sequence[Brief]) -> Rulings:
        """Ask the adjudicator and then, if its service is out, its fallbacks for the rulings that are missing."""

        async def ask(seat: Seat) -> Receipt:
            return await self._ask(seat, [brief for brief in briefs if brief.concern.id not in self._ruled])

        receipts = await ask_with_fallbacks(self._run, self._policy, self._adjudicator, ask)
        return Rulings(list(self._ruled.values()), receipts)

    async def _ask(self, seat: Seat, briefs: Sequence[Brief]) -> Receipt:
        longest = max((brief.size for brief in briefs), default=0)
        plan = Plan(self._change, self._policy, seat, "adjudicate", longest_brief=longest)
        batches = [batch for batch in plan.batches(briefs) if batch.briefs]
        supervisor = Supervisor(self._run, plan, len(batches))

        async def ask_batch(label: int, batch: Batch) -> None:
            def keep(attempt: Attempt) -> None:
                if not attempt.reviewed:
                    self._upheld += attempt.checked.rulings
                    return
                for brief in batch.briefs:
                    self._keep_ruling(seat, brief.concern, attempt)

            await supervisor.ask(batch, label, keep)

        await together(ask_batch(label, batch) for label, batch in enumerate(batches, 1))
        return supervisor.finish()

    def _keep_ruling(self, seat: Seat, concern: Concern, attempt: Attempt) -> None:
        ruling = usable_ruling(concern, [*attempt.checked.rulings, *self._upheld], self._code)
        if ruling is None:
            self._run.note(_why_unusable(seat, concern, attempt))
            return
        if refutes(concern, ruling, self._change.pin.diff_sha):
            self._run.note(f"{seat.name} called {concern.id} fixed, but its reproducer has not passed.")
            return
        ruling = attempt.masks.within(ruling)
        without_reading = seat.name if attempt.checked.read_nothing else None
        self._ruled[concern.id] = Ruled(ruling=ruling, saw=concern, without_reading=without_reading)
        if seat.name in concern.seats:
            self._run.note(f"{seat.name} ruled on its own finding, {concern.id}.")


def _why_unusable(seat: Seat, concern: Concern, attempt: Attempt) -> str:
    for ruling in attempt.checked.rulings:
        if ruling.id == concern.id:
            return (
                f"{seat.name} called {concern.id} {ruling.ruling},"
                " but without both a reason and a whole line of the file it named."
            )
    return f"{seat.name} gave no ruling on {concern.id}."
