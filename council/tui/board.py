"""The board: every lane, and more on the chosen one."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from council.core.digest import short
from council.core.memory import Run
from council.report import words
from council.tui import seats
from council.tui.concern import summary
from council.tui.feed import Followed, lane_key
from council.tui.headline import headline, name
from council.tui.layout import WIDE, ago, fit, joined, rule
from council.tui.page import EVERYWHERE, Page
from council.tui.palette import line, muted, signed
from council.tui.widgets import Lines, Picker

_TITLES = ("lane", "round", "verdict", "", "seats", "", "started")
_EARLIER_RUNS = 8


class Board(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", key_display="enter"),
        *EVERYWHERE,
    ]

    def __init__(self) -> None:
        super().__init__()
        self._picker, self._detail = Picker(), Lines("detail")
        self._lanes: list[Run] = []

    def body(self) -> ComposeResult:
        yield self._picker
        yield self._detail

    def offered(self) -> dict[str, bool]:
        return {"open": bool(self._lanes)}

    def draw(self, width: int, height: int) -> None:
        feed = self.app.feed
        self._lanes = feed.lanes
        facts = f"{words.count(len(self._lanes), 'lane')}, {len(feed.in_progress)} running"
        heading = [self.title_bar([], muted(facts), width), Text()]
        if not self._lanes:
            self.heading.show_all([*heading, Text(" No runs yet. Start one with: council gate")])
            return
        self.heading.show_all([*heading, Text(" ") + self._columns([*map(muted, _TITLES)], width - 2)])
        self._picker.offer([lane_key(run) for run in self._lanes])
        self._picker.as_list(self._row, width, most=(height - 4) // 2)
        self._detail.show(list(self._describe(feed.follow(self._lanes[self._picker.index]), width)))

    def action_open(self) -> None:
        self.app.open(self._lanes[self._picker.index])

    def _columns(self, cells: list[Text], width: int) -> Text:
        """A narrow board has no room for the sentence."""
        wide = width >= WIDE
        lane = min(max(12, *(len(name(run)) for run in self._lanes)), 32 if wide else max(width - 62, 8))
        qualifier, marks = (18, 14) if wide else (13, width - lane - 52)
        sentence = width - lane - 73 if wide else 0
        widths = (lane, 5, 14, qualifier, marks, sentence, 10)
        return joined(fit(*each) for each in zip(cells, widths, strict=True))

    def _row(self, index: int, width: int) -> Text:
        feed = self.app.feed
        run = feed.follow(self._lanes[index])
        word, qualifier, sentence = headline(run, self.app.actions)
        gap = " " if len(run.seats) < 6 else ""
        cells = [
            line(name(run.run), "bold"),
            line(str(run.run.round) if run.run.pin.lane else ""),
            word,
            qualifier,
            joined((signed(run.phase(seat), "") for seat in run.seats), gap),
            muted(sentence),
            muted(ago(feed.now - run.run.started)),
        ]
        return self._columns(cells, width)

    def _describe(self, run: Followed, width: int) -> Iterator[Text]:
        inner = width - 2
        sections = [
            self.wrapped(line(headline(run, self.app.actions).sentence), inner, most=3),
            [seats.row(run, seat, inner) for seat in run.seats],
            [fit(summary(concern), inner) for concern in (run.verdict.concerns if run.verdict else ())],
            [fit(each, inner) for each in self._earlier(run.run)],
        ]
        yield Text()
        yield rule(line(run.run.pin.label, "bold"), width, muted(f"diff {short(run.run.pin.diff_sha)}"))
        for section in filter(None, sections):
            yield from (Text(" ") + each for each in section)
            yield Text()

    def _earlier(self, latest: Run) -> Iterator[Text]:
        feed = self.app.feed
        for run in feed.history(latest, _EARLIER_RUNS + 1):
            if run.started < latest.started:
                verdict = feed.runs.verdict(run.id)
                ending = f"was {verdict.verdict}: {words.outcome(verdict)}" if verdict else "no verdict"
                when = fit(muted(ago(feed.now - run.started)), 10)
                yield joined(
                    [when, muted(f"round {run.round}"), muted(short(run.pin.diff_sha)), muted(ending)]
                )
