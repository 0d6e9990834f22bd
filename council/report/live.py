"""A run in progress, for a terminal: a live row for each seat."""

import time
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from council.core import events
from council.core.view import RunView
from council.report import words
from council.report.escape import one_line
from council.report.progress import describe, label, silence
from council.report.text import COLOURS

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Rows:
    def __init__(self) -> None:
        self._view = RunView()
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console,
            get_renderable=self._table,
            refresh_per_second=8,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.RunStarted):
            self._view = RunView()
        self._view.apply(event)
        if isinstance(event, events.RunStarted | events.Noted):
            self._console.print(Text(one_line(describe(event) or ""), style="dim"))

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 2))
        for justify in ("left", "left", "right", "right"):
            table.add_column(justify=justify, no_wrap=True)
        table.add_column()
        now = time.time()
        for seat in list(self._view.seats.values()):
            sign = " " if seat.receipt else _SPINNER[int(now * 8) % len(_SPINNER)]
            doing = [
                f"{seat.parts_done}/{seat.parts} parts" if seat.parts > 1 else "",
                silence(seat, now),
                seat.activity,
            ]
            table.add_row(
                Text(
                    f"{sign} {seat.name}{' (adjudicator)' if seat.role == 'adjudicate' else ''}", style="bold"
                ),
                Text(label(seat, now), style=COLOURS.get(seat.phase(now), "")),
                words.duration(seat.elapsed(now)),
                words.count(seat.bytes, "byte"),
                Text(
                    one_line(", ".join(filter(None, doing))), style="dim", no_wrap=True, overflow="ellipsis"
                ),
            )
        return table
