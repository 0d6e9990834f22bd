"""A run in progress, for a pipe: a line for each thing that happens, and a heartbeat while nothing does."""

import threading
import time
from collections.abc import Callable
from typing import Self

from council.core import events
from council.core.digest import short
from council.core.view import RunView, SeatView
from council.report import words
from council.report.escape import one_line

HEARTBEAT_SECONDS = 15.0


def label(seat: SeatView, now: float) -> str:
    if seat.receipt:
        return words.seat_state(seat.receipt)
    phase = seat.phase(now)
    if phase == "retrying" and seat.last_attempt:
        return f"retrying ({seat.last_attempt.reason})"
    return "quiet but alive" if phase == "quiet" else phase


def silence(seat: SeatView, now: float) -> str:
    if seat.receipt or not seat.in_flight:
        return ""
    return (
        f"last output {words.duration(max(now - seat.last_sign, 0))} ago" if seat.bytes else "no output yet"
    )


def describe(event: events.Event) -> str | None:
    """The event's line, if it is worth one."""
    match event:
        case events.RunStarted():
            return f"run {event.run}: {event.pin.label}, diff {short(event.pin.diff_sha)}"
        case events.Noted():
            return event.text
        case events.AttemptStarted():
            what = "adjudicating" if event.role == "adjudicate" else "reviewing"
            part = f", part {event.part}" if event.part > 1 else ""
            return f"{event.seat}: {what}{part}{f', attempt {event.attempt}' if event.attempt > 1 else ''}"
        case events.AttemptEnded(retry_in=float(wait)):
            when = f" in {words.duration(wait)}" if wait else ""
            return f"{event.seat}: {event.reason}; asking again{when}. {event.evidence}"
        case events.SeatEnded(receipt=receipt):
            exit = "" if receipt.exit_code is None else f"exit {receipt.exit_code}, "
            facts = f"{exit}{words.count(receipt.bytes, 'byte')}, {words.duration(receipt.seconds)}"
            return f"{event.seat}: {words.seat_state(receipt)}; {facts}. {receipt.evidence or ''}"
    return None


class Lines:
    def __init__(self, write: Callable[[str], None], heartbeat: float = HEARTBEAT_SECONDS) -> None:
        self._write, self._heartbeat = write, heartbeat
        self._view = RunView()
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._pulse = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._pulse.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._pulse.join()

    def __call__(self, event: events.Event) -> None:
        with self._lock:
            if isinstance(event, events.RunStarted):
                self._view = RunView()
            self._view.apply(event)
            if line := describe(event):
                self._write(one_line(line))

    def _beat(self) -> None:
        while not self._done.wait(self._heartbeat):
            now = time.time()
            with self._lock:
                for seat in self._view.seats.values():
                    if not seat.receipt:
                        facts = [
                            words.duration(seat.elapsed(now)),
                            words.count(seat.bytes, "byte"),
                            silence(seat, now),
                        ]
                        self._write(
                            one_line(f"{seat.name}: {label(seat, now)}; {', '.join(filter(None, facts))}")
                        )
