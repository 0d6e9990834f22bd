"""What every full screen has: a heading, a body that is drawn from the feed, and the keys in a footer."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Footer

from council.tui.dialogs import Help
from council.tui.layout import joined, spread
from council.tui.palette import BLUE, FAINT, RAISED, line
from council.tui.widgets import Lines

if TYPE_CHECKING:
    from council.tui.app import Watch

# Listed last by each page, so that they end its footer.
EVERYWHERE: list[BindingType] = [
    Binding("question_mark", "help", "help"),
    Binding("q", "app.quit", "quit"),
]


class Page(Screen[None]):
    AUTO_FOCUS: ClassVar[str] = "Picker, VerticalScroll"

    if TYPE_CHECKING:
        app = getters.app(Watch)

    def __init__(self) -> None:
        super().__init__()
        self.heading = Lines()
        self._offered: object = None

    @abstractmethod
    def body(self) -> ComposeResult: ...

    @abstractmethod
    def draw(self, width: int, height: int) -> None: ...

    def offered(self) -> dict[str, bool]:
        """The actions that are not always possible, and whether each is now."""
        return {}

    def tick(self) -> None:
        """For what changes without a write to the record."""

    def compose(self) -> ComposeResult:
        yield self.heading
        yield from self.body()
        yield Footer(show_command_palette=False, compact=True)

    def redraw(self) -> None:
        if not self.is_mounted:
            return
        self.draw(*self.app.size)
        if (offered := self.offered()) != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.offered().get(action, True)

    def title_bar(self, trail: list[str], facts: Text, width: int) -> Text:
        steps = [line("council", f"bold {BLUE}"), *(line(step, "bold") for step in trail)]
        left = Text.assemble(" ", Text.assemble((" / ", FAINT)).join(steps))
        bar = spread(left, facts + Text(" "), width)
        bar.stylize(f"on {RAISED}")
        return bar

    def wrapped(self, text: Text, width: int, most: int) -> list[Text]:
        lines = list(text.wrap(self.app.console, max(width, 1))) if text else []
        if len(lines) > most:
            lines[most - 1] = joined(lines[most - 1 : most + 1], "")
            lines[most - 1].truncate(width, overflow="ellipsis")
        return lines[:most]

    def action_help(self) -> None:
        self.app.push_screen(Help())

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_picker_moved(self) -> None:
        self.redraw()
