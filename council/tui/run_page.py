"""What the pages about one run share: its headline, and the keys that act on the whole run."""

from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from council.core.digest import short
from council.report.formats import render
from council.tui.dialogs import Confirm
from council.tui.feed import Followed
from council.tui.headline import headline, name
from council.tui.layout import TALL, WIDE, joined
from council.tui.page import Page
from council.tui.palette import line, muted

BACK = Binding("escape", "app.pop_screen", "back")
AGAIN = Binding("r", "again", "run again")
COPY = Binding("y", "copy", "copy")


class RunPage(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left_square_bracket", "step(-1)", show=False),
        Binding("right_square_bracket", "step(1)", show=False),
    ]

    @property
    def shown(self) -> Followed:
        return self.app.shown

    def offered(self) -> dict[str, bool]:
        run = self.shown
        return {"again": not run.alive and run.run.purpose != "review", "copy": bool(run.verdict)}

    def draw_heading(self, width: int, *trail: str) -> int:
        """Returns its height."""
        run, pin = self.shown.run, self.shown.run.pin
        facts = [
            f"round {run.round}" if pin.lane else "",
            f"diff {short(pin.diff_sha)}",
            f"run {run.id}" if width >= WIDE else "",
        ]
        word, qualifier, sentence = headline(self.shown, self.app.actions)
        later = "" if self.app.feed.latest(run).id == run.id else "(] goes to a later run)"
        verdict = self.wrapped(joined([word, qualifier, line(sentence), muted(later)]), width - 2, most=2)
        air = [Text()] if self.app.size.height >= TALL else []
        lines = [
            self.title_bar([name(run), *trail], joined(map(muted, facts)), width),
            *air,
            *(Text(" ") + each for each in verdict),
            *air,
        ]
        self.heading.show_all(lines)
        return len(lines)

    def action_step(self, by: int) -> None:
        runs = self.app.feed.history(self.shown.run)[::-1]
        index = [run.id for run in runs].index(self.shown.run.id) + by
        if 0 <= index < len(runs):
            self.app.show(runs[index])
            self.redraw()

    def action_again(self) -> None:
        run = self.shown.run

        def start() -> None:
            self.app.show(self.app.feed.latest(run))
            self.app.perform(self.app.actions.run_again(run))

        detail = "Only the unfinished seats are asked, unless the diff or the policy has changed."
        self.app.push_screen(Confirm(f"Run the gate on {name(run)} again?", detail, start))

    def action_copy(self) -> None:
        if verdict := self.shown.verdict:
            self.app.copy_to_clipboard(render(verdict, "markdown"))
            self.notify("Sent the Markdown report to the terminal's clipboard.")
