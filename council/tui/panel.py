"""One run: a card for each seat, and the chosen seat's output."""

import math
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from council.core.view import SeatView
from council.store.runs import words_file
from council.tui import seats
from council.tui.concern import summary
from council.tui.concerns import Concerns
from council.tui.dialogs import Confirm
from council.tui.layout import TALL, fit, joined
from council.tui.output import Output
from council.tui.page import EVERYWHERE
from council.tui.palette import colour, line, muted
from council.tui.report import Report
from council.tui.run_page import AGAIN, BACK, COPY, RunPage
from council.tui.widgets import Lines, Picker

_SEATS_SHARE = 0.55  # of the height, at the most
_ROOMY_CARD, _WIDEST_CARD = 48, 80


class Panel(RunPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", BACK.action, "board"),
        Binding("x", "cancel", "cancel seat"),
        Binding("c", "concerns", "concerns"),
        Binding("v", "report", "report"),
        AGAIN,
        COPY,
        Binding("t", "attempt", show=False),
        Binding("e", "events", show=False),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
        Binding("home", "jump(False)", show=False, priority=True),
        Binding("end", "jump(True)", show=False, priority=True),
        *EVERYWHERE,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._picker, self._notes, self._output = Picker(), Lines(), Output()
        self._attempt: str | None = None  # a transcript that was picked in place of the seat's latest
        self._picked = False
        self._raw = False

    @property
    def _seat(self) -> SeatView | None:
        return next(iter(self.shown.seats[self._picker.index :]), None)

    def body(self) -> ComposeResult:
        yield self._picker
        yield self._notes
        yield self._output

    def offered(self) -> dict[str, bool]:
        run, seat = self.shown, self._seat
        return super().offered() | {
            "cancel": run.alive and seat is not None and not seat.receipt,
            "concerns": bool(run.verdict and run.verdict.concerns),
            "report": bool(run.verdict),
        }

    def tick(self) -> None:
        self._output.follow()

    def draw(self, width: int, height: int) -> None:
        run = self.shown
        room = int((height - self.draw_heading(width)) * _SEATS_SHARE)
        everyone = run.seats
        self._picker.offer([(seat.role, seat.name) for seat in everyone])
        if run.alive and not self._picked:
            self._turn_to_the_work()
        if columns := _card_columns(len(everyone), width, room):
            each = min(width // columns, _WIDEST_CARD)
            cards = [seats.card(run, seat, each, chosen=seat is self._seat) for seat in everyone]
            self._picker.as_grid(cards, columns)
        else:
            self._picker.as_list(lambda index, width: seats.row(run, everyone[index], width), width, room)
        self._notes.show_all([fit(Text(" ") + each, width) for each in self._upshot(tall=height >= TALL)])
        self._present(self._seat, width)

    def _upshot(self, *, tall: bool) -> list[Text]:
        """The worst concerns, the latest notes and, where there is room, the way to green."""
        verdict, most = self.shown.verdict, 6 if tall else 2
        concerns = [summary(each) for each in verdict.concerns] if verdict else []
        if len(concerns) > most:
            concerns[most - 1 :] = [muted(f"and {len(concerns) - most + 1} more")]
        notes = [muted(note) for note in (verdict.notes if verdict else self.shown.view.notes)[-most // 2 :]]
        if not tall:
            return [*concerns, *notes]
        steps = [
            joined([muted(step.why), line(step.command or "")])
            for step in (verdict.next_steps[:most] if verdict else ())
        ]
        sections = filter(None, [concerns, notes, steps])
        return [Text(), *(each for section in sections for each in (*section, Text()))]

    def _turn_to_the_work(self) -> None:
        """Until the user picks a seat, show one that is at work: at the end, the adjudicator."""
        everyone = self.shown.seats
        at_work = [index for index, seat in enumerate(everyone) if seat.in_flight and not seat.receipt]
        best = [index for index in at_work if everyone[index].bytes] or at_work
        if best and self._picker.index not in best:
            self._picker.index = best[0]

    def _present(self, seat: SeatView | None, width: int) -> None:
        if seat is None:
            self._output.present(muted("no seat has been asked"), [], None)
            return
        transcript = self._transcript(seat)
        title = [line(seat.name, "bold"), muted(seats.role(seat)), muted(seats.extras(seat))]
        if transcript and len(seat.transcripts) > 1:
            which = " ".join(Path(transcript).stem.split(".")[-2:])
            title.append(muted(f"{which} (t for the next of {len(seat.transcripts)})"))
        if transcript and (words := words_file(Path(transcript))).is_file():
            title.append(muted(f"(e for its {'words' if self._raw else 'events'})"))
            transcript = transcript if self._raw else str(words)
        if not seat.receipt:
            title.append(seats.story(self.shown, seat))
        evidence = line(seat.receipt.evidence or "", colour(seat.receipt.state)) if seat.receipt else Text()
        self._output.present(joined(title), self.wrapped(evidence, width - 2, most=3), transcript)

    def _transcript(self, seat: SeatView) -> str | None:
        if self._attempt in seat.transcripts:
            return self._attempt
        return (seat.receipt and seat.receipt.transcript) or next(reversed(seat.transcripts), None)

    def on_picker_moved(self) -> None:
        self._picked = True

    def action_attempt(self) -> None:
        if (seat := self._seat) and (now := self._transcript(seat)) in seat.transcripts:
            self._attempt = seat.transcripts[(seat.transcripts.index(now) + 1) % len(seat.transcripts)]
            self.redraw()

    def action_events(self) -> None:
        self._raw = not self._raw
        self.redraw()

    def action_page(self, by: int) -> None:
        self._output.scroll_rows(by * max(self._output.page - 1, 1))

    def action_jump(self, to_end: bool) -> None:
        self._output.jump(to_end=to_end)

    def action_cancel(self) -> None:
        run, seat, app = self.shown.run, self._seat, self.app
        if seat:
            detail = "A cancelled seat never counts toward a pass. The other seats go on."
            app.push_screen(
                Confirm(
                    f"Cancel {seat.name}?", detail, lambda: app.perform(app.actions.cancel(run, seat.name))
                )
            )

    def action_concerns(self) -> None:
        self.app.push_screen(Concerns())

    def action_report(self) -> None:
        self.app.push_screen(Report())


def _card_columns(count: int, width: int, height: int) -> int:
    """As many as leave the cards roomy, or else as many as make them fit. 0 if none does."""
    for card_width in (_ROOMY_CARD, seats.CARD_WIDTH):
        bands = math.ceil(count / max(width // card_width, 1))
        if 0 < bands * seats.CARD_HEIGHT <= height:
            return math.ceil(count / bands)
    return 0
