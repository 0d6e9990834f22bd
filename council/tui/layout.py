"""Fitting text to columns, and numbers to a few cells."""

import math
from collections.abc import Iterable, Sequence

from rich.text import Text

from council.tui.palette import FAINT

WIDE, TALL = 110, 36  # from these sizes on, a page shows more and is spaced more freely
READABLE = 120  # the longest line that is easy to follow

_BARS = "▂▃▄▅▆"
_SPARK_SECONDS = 2.0


def fit(text: Text, width: int, *, right: bool = False) -> Text:
    """Exactly `width` cells."""
    if width <= 0:
        return Text()
    fitted = text.copy()
    if right:
        fitted.pad_left(max(width - fitted.cell_len, 0))
    fitted.truncate(width, overflow="ellipsis", pad=True)
    return fitted


def joined(pieces: Iterable[Text], gap: str = "  ") -> Text:
    return Text(gap).join(filter(None, pieces))


def spread(left: Text, right: Text, width: int) -> Text:
    """`left` gives way."""
    return fit(left, width - right.cell_len - 1) + Text(" ") + right if right else fit(left, width)


def rule(title: Text, width: int, note: Text | None = None) -> Text:
    end = Text.assemble(" ", note, (" ─", FAINT)) if note else Text()
    start = Text.assemble(("─ ", FAINT), title, " ")
    if start.cell_len + end.cell_len > width:
        return fit(start, width - end.cell_len) + end
    return Text.assemble(start, ("─" * (width - start.cell_len - end.cell_len), FAINT), end)


def clock(seconds: float) -> str:
    minutes, rest = divmod(max(int(seconds), 0), 60)
    return f"{minutes}:{rest:02d}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02d}:{rest:02d}"


def ago(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{int(seconds // length)} {unit} ago"
    return "just now"


def size(count: int) -> str:
    if count < 1000:
        return f"{count} B"
    value, unit = (count / 1e3, "kB") if count < 999_500 else (count / 1e6, "MB")
    return f"{value:.{0 if value >= 99.95 else 1}f} {unit}"


def gauge(fraction: float, width: int, style: str) -> Text:
    full = min(round(fraction * width), width)
    return Text.assemble(("━" * full, style), ("─" * (width - full), FAINT))


def sparkline(output: Sequence[tuple[float, int]], now: float, width: int, style: str) -> Text:
    """The latest output, newest on the right. Any output at all stands above the line of silence."""
    cells, last = [0] * width, int(now // _SPARK_SECONDS)
    for at, count in reversed(output):
        if (age := max(last - int(at // _SPARK_SECONDS), 0)) >= width:
            break
        cells[-1 - age] += count
    most = max(cells, default=0)
    bars = "".join(_BARS[math.ceil(cell / most * len(_BARS)) - 1] if cell else "▁" for cell in cells)
    text = Text.assemble((bars, FAINT))
    text.highlight_regex("[^▁]+", style)
    return text
