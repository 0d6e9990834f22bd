"""The record as the view sees it: read again only when another process has written to it."""

from collections.abc import Callable
from typing import Literal

from council.core import events
from council.core.memory import Run
from council.core.verdict import Verdict
from council.core.view import Phase, RunView, SeatView
from council.store.changes import revision
from council.store.record import Record
from council.store.runs import Runs

SeatPhase = Phase | Literal["abandoned"]


class Followed:
    """One run, kept up to date."""

    def __init__(self, runs: Runs, run: Run) -> None:
        self.run, self.view = run, RunView()
        self.verdict: Verdict | None = None
        self.alive = True
        self.now = run.started  # the run's own clock, which stops when it ends or dies
        self._runs, self._seen, self._last_event = runs, 0, run.started

    @property
    def seats(self) -> list[SeatView]:
        return sorted(self.view.seats.values(), key=lambda seat: seat.role == "adjudicate")

    @property
    def abandoned(self) -> bool:
        return not (self.alive or self.verdict or self.view.ended)

    def phase(self, seat: SeatView) -> SeatPhase:
        return seat.phase(self.now) if self.alive or seat.receipt else "abandoned"

    def catch_up(self, now: float) -> None:
        if not self.alive:
            return
        # Asked first, so that whatever a run wrote just before its end is still read.
        self.run = self._runs.get(self.run.id) or self.run
        alive = self._runs.is_alive(self.run)
        for seen, event in self._runs.events(self.run.id, self._seen):
            self.view.apply(event)
            self._seen, self._last_event = seen, max(self._last_event, event.at)
        self.verdict = self._runs.verdict(self.run.id)
        self.alive = alive and not self.verdict
        self.now = max(now, self._last_event) if self.alive else self._last_event
        for receipt in self.verdict.seats if self.verdict else ():
            seat = self.view.seats.get((receipt.role, receipt.name))
            if not (seat and seat.receipt):  # a waiver or an appeal carries its reviews over, with no events
                self.view.apply(
                    events.SeatEnded(at=self.now, seat=receipt.name, role=receipt.role, receipt=receipt)
                )


class Feed:
    def __init__(self, record: Record, clock: Callable[[], float]) -> None:
        self.runs = record.runs
        self.now = 0.0
        self.lanes: list[Run] = []  # each lane's latest run and any other in progress, newest first
        self.in_progress: list[Run] = []
        self._db, self._clock = record.db, clock
        self._revision: object = None
        self._followed: dict[str, Followed] = {}
        self._fresh: set[str] = set()
        self._latest: list[Run] = []
        self._newest: list[str] = []
        self.poll()

    def poll(self) -> bool:
        """Whether there is anything new to show: a write, or the next second."""
        now, written = self._clock(), revision(self._db)
        if written == self._revision and int(now) == int(self.now):
            return False
        if written != self._revision and (newest := [run.id for run in self.runs.recent(1)]) != self._newest:
            self._newest, self._latest = newest, self.runs.latest_by_lane()
        self.now, self._revision = now, written
        self._fresh.clear()
        self.in_progress = [run for run in self.runs.unended() if self.runs.is_alive(run)]
        shown = {run.id: run for run in (*self._latest, *self.in_progress)}
        self.lanes = sorted(shown.values(), key=lambda run: -run.started)
        return True

    def follow(self, run: Run) -> Followed:
        if run.id not in self._followed:
            self._followed[run.id] = Followed(self.runs, run)
        if run.id not in self._fresh:
            self._fresh.add(run.id)
            self._followed[run.id].catch_up(self.now)
        return self._followed[run.id]

    def latest(self, run: Run) -> Run:
        """The newest run of the same lane."""
        return next((each for each in self._latest if lane_key(each) == lane_key(run)), run)

    def history(self, run: Run, limit: int = -1) -> list[Run]:
        """The lane's runs, newest first."""
        return [each for each in self.runs.recent(limit, run.pin.lane) if lane_key(each) == lane_key(run)]


def lane_key(run: Run) -> object:
    """Runs with no lane belong together when they were asked for in the same way."""
    return run.pin.lane or run.request
