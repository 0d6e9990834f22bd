"""The pane in which the chosen seat's output streams."""

from pathlib import Path

from rich.text import Text

from council.tui.layout import READABLE, rule
from council.tui.pager import Pager
from council.tui.palette import AMBER, MUTED, TEAL, line, muted
from council.tui.widgets import Lines

_WHEEL_ROWS = 3


class Output(Lines):
    def __init__(self) -> None:
        super().__init__()
        self._pager: Pager | None = None
        self._title, self._preface = Text(), list[Text]()

    def present(self, title: Text, preface: list[Text], transcript: str | None) -> None:
        file = Path(transcript) if transcript else None
        if (title, preface, file) != (self._title, self._preface, self._pager and self._pager.file):
            if file != (self._pager and self._pager.file):
                self._pager = Pager(file) if file else None
            self._title, self._preface = title, preface
            self._draw()

    def follow(self) -> None:
        if self._look():
            self._draw()

    def scroll_rows(self, rows: int) -> None:
        if self._pager:
            self._pager.scroll(rows)
            self._draw()

    def jump(self, *, to_end: bool) -> None:
        if self._pager:
            self._pager.to_end() if to_end else self._pager.to_start()
            self._draw()

    @property
    def page(self) -> int:
        return self.size.height - 1 - len(self._preface)

    def on_resize(self) -> None:
        self._draw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-_WHEEL_ROWS)

    def _look(self) -> bool:
        return self._pager is not None and self._pager.look(min(self.size.width - 2, READABLE), self.page)

    def _draw(self) -> None:
        self._look()
        pager, note = self._pager, None
        if pager and pager.size:
            body = [_tinted(row) for row in pager.rows()]
            if pager.position is not None:
                note = line(f"paused at {pager.position:.0%}; End follows", AMBER)
        elif pager and pager.size is None:
            body = [muted("Its transcript has been pruned, or is on another machine.")]
        else:
            body = [muted("No output.")]
        self.show(
            [rule(self._title, self.size.width, note), *(Text(" ") + each for each in self._preface + body)]
        )


def _tinted(row: str) -> Text:
    """JSON's keys recede, so that the words stand out."""
    text = Text(row)
    text.highlight_regex(r'[{\[]*"\w+": ?', MUTED)
    text.highlight_regex(r"^\[\w[^\]]*\]$", TEAL)
    return text
