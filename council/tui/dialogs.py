"""Questions and help, shown over a page."""

from collections.abc import Callable
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from council.tui.layout import joined
from council.tui.palette import BLUE, line, muted, signed

_KEYS = (
    ("arrows", "choose a lane, seat or concern", "x", "cancel the seat"),
    ("enter esc", "open a lane, go back", "r", "run unfinished seats"),
    ("c v", "the concerns, the report", "a", "appeal the concern"),
    ("[ ]", "the lane's earlier, later run", "w", "waive the concern"),
    ("PgUp PgDn", "scroll; Home and End too", "y", "copy as Markdown"),
    ("t e", "its next attempt, its raw events", "q", "quit; gates go on"),
)
_SEATS = (
    ("queued", "queued", "waiting for a free slot"),
    ("running", "running", "it has just started, or just written"),
    ("quiet", "quiet but alive", "slow, not dead: silence never ends a seat"),
    ("retrying", "retrying", "a fault that can pass; it will be asked again"),
    ("reviewed", "reviewed", "a whole answer, with proof that it read the diff"),
    ("dead", "dead", "it ended with no review; its card says why"),
    ("timed_out", "timed out", "stopped at its timeout"),
    ("cancelled", "cancelled", "stopped by hand, by Ctrl-C or by the budget"),
    ("abandoned", "abandoned", "the gate's own process died"),
)


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]


class Confirm(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y,enter", "agree"), Binding("n", "dismiss")]

    def __init__(self, question: str, detail: str, agreed: Callable[[], None]) -> None:
        super().__init__()
        self._question, self._detail, self._agreed = question, detail, agreed

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static(line(self._question, "bold"))
            yield Static(muted(self._detail))
            yield _keys(y="yes", n="no")

    def action_agree(self) -> None:
        self.dismiss()
        self._agreed()


class Reason(Dialog):
    def __init__(self, question: str, detail: str, given: Callable[[str], None]) -> None:
        super().__init__()
        self._question, self._detail, self._given = question, detail, given

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static(line(self._question, "bold"))
            yield Static(muted(self._detail))
            yield Input(placeholder="Your reason")
            yield _keys(enter="send", esc="never mind")

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if reason := event.value.strip():
            self.dismiss()
            self._given(reason)


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,q", "dismiss")]

    def compose(self) -> ComposeResult:
        keys, seats = Table.grid(padding=(0, 2)), Table.grid(padding=(0, 2))
        for key, does, other, other_does in _KEYS:
            keys.add_row(_key(key), line(does), _key(other), line(other_does))
        for state, name, meaning in _SEATS:
            seats.add_row(signed(state, name), muted(meaning))
        with VerticalScroll():
            yield Static(keys)
            yield Static(seats, classes="apart")
            yield _keys(esc="close")


def _key(key: str) -> Text:
    return line(key, f"bold {BLUE}")


def _keys(**keys: str) -> Static:
    return Static(joined(joined([_key(key), line(does)], " ") for key, does in keys.items()), classes="apart")
