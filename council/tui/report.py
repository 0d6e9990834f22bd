"""The run's report, as `council show` prints it: with its notes and the way to green."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.widgets import Static

from council.report.formats import render
from council.tui.layout import READABLE
from council.tui.page import EVERYWHERE
from council.tui.palette import muted
from council.tui.run_page import AGAIN, BACK, COPY, RunPage

_NARROWEST = 20


class Report(RunPage):
    BINDINGS: ClassVar[list[BindingType]] = [BACK, AGAIN, COPY, *EVERYWHERE]

    def __init__(self) -> None:
        super().__init__()
        self._text = Static(markup=False)
        self._drawn: object = None

    def body(self) -> ComposeResult:
        yield VerticalScroll(self._text)

    def draw(self, width: int, height: int) -> None:
        self.draw_heading(width, "report as recorded")
        verdict = self.shown.verdict
        if (verdict, width) != self._drawn:
            self._drawn = verdict, width
            room = max(min(width - 4, READABLE), _NARROWEST)
            # The only escape codes in a report are its own colours.
            text = Text.from_ansi(render(verdict, "text", room)) if verdict else muted("No verdict yet.")
            self._text.update(text)
