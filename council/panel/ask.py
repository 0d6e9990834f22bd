"""Asking the panel: every seat at once, with a fallback in the place of one whose service is out."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import structs

from council.core.memory import Answer
from council.core.outcome import Failed, Outcome, Reviewed, SeatResult
from council.core.policy import Policy
from council.core.seat import Seat
from council.panel.plan import Plan
from council.panel.review import new_answer, reusable_answers, review
from council.panel.run import ActiveRun
from council.panel.supervise import OUTAGES, together
from council.review.anchor import Code
from council.review.briefs import Brief


def ask(
    run: ActiveRun,
    policy: Policy,
    seats: Sequence[Seat],
    plans: Mapping[str, Plan],
    code: Code,
    briefs: Sequence[Brief] = (),
    earlier: Sequence[Answer] = (),
) -> list[SeatResult]:
    """Have the seats review the change and answer for the concerns in `briefs`. `earlier` answers may be reused."""
    return run.run_seats(lambda: _Panel(run, policy, plans, code, briefs, earlier).ask(seats))


class _Panel:
    def __init__(
        self,
        run: ActiveRun,
        policy: Policy,
        plans: Mapping[str, Plan],
        code: Code,
        briefs: Sequence[Brief],
        earlier: Sequence[Answer],
    ) -> None:
        self._run = run
        self._policy = policy
        self._plans = plans
        self._code = code
        self._briefs = briefs
        self._reviews: dict[str, asyncio.Task[Outcome]] = {}
        self._earlier = earlier

    async def ask(self, seats: Sequence[Seat]) -> list[SeatResult]:
        fallbacks = self._fallbacks_that_stand(seats)
        return await together(self._fill_place(seat, fallbacks.get(seat.name)) for seat in seats)

    async def _fill_place(self, seat: Seat, earlier_fallback: str | None) -> SeatResult:
        """Ask the seat and then, if its service is out, each of its fallbacks until one reviews."""
        if earlier_fallback:
            self._run.note(f"{earlier_fallback} sat in for {seat.name} on this diff, and its review stands.")
            return SeatResult(seat, (await self._review(earlier_fallback),))
        own = await self._review(seat.name)
        if own.receipt.reason not in OUTAGES:
            return SeatResult(seat, (own,))
        outcomes = [own]
        for name in seat.fallback:
            outcome = await self._review(name)
            outcomes.append(outcome)
            if isinstance(outcome, Reviewed):
                self._run.note(f"{name} sat in for {seat.name} ({own.receipt.reason}).")
                outcomes[0] = Failed(structs.replace(own.receipt, fallback=name))
                marker = structs.replace(new_answer(self._plans[seat.name], 0), fallback=name)
                self._run.record.lanes.save_answer(self._run.id, marker)
            if outcome.receipt.state in ("reviewed", "cancelled"):
                break
        return SeatResult(seat, tuple(outcomes))

    async def _review(self, name: str) -> Outcome:
        """Return one seat's review. A seat that is also another's fallback is still asked only once."""
        if name not in self._reviews:
            work = review(self._run, self._plans[name], self._code, self._briefs, self._earlier)
            self._reviews[name] = asyncio.create_task(work)
        return await self._reviews[name]

    def _fallbacks_that_stand(self, seats: Sequence[Seat]) -> dict[str, str]:
        """Return, by seat, the fallback whose earlier review of this diff stands, so that a repeat costs nothing.

        A fallback that two seats share counts once. Where that is too few for `min_reviews`, they are asked again.
        """
        fallbacks = {}
        reviewers: Counter[str] = Counter()
        for seat in seats:
            fallback = self._earlier_fallback(seat)
            if fallback:
                fallbacks[seat.name] = fallback
            if not seat.is_tool:
                reviewers[fallback or seat.name] += 1
        if len(reviewers) >= self._policy.min_reviews:
            return fallbacks
        return {seat: fallback for seat, fallback in fallbacks.items() if reviewers[fallback] < 2}

    def _earlier_fallback(self, seat: Seat) -> str | None:
        """Return the fallback that last reviewed this diff in the seat's place, if that review can be reused."""
        if not seat.fallback:
            return None
        key = self._plans[seat.name].key(0)
        name = None
        for answer in self._earlier:
            if answer.key == key:
                name = answer.fallback
        if name is None or name not in seat.fallback:
            return None
        if self._policy.fallbacks[name] in self._policy.panel:  # it cannot fill a second place
            return None
        plan = self._plans[name]
        if not all(reusable_answers(plan, plan.batches(self._briefs), self._earlier)):
            return None
        return name
