"""A window on a growing file of any size. Only the blocks in sight are read."""

import functools
import re
import textwrap
from pathlib import Path

from rich.cells import cell_len, chop_cells

from council.report.escape import plain

_BLOCK = 4096
_CONTINUATION = re.compile(rb"[\x80-\xbf]{0,3}")  # the rest of a UTF-8 character

_Place = tuple[int, int]  # a block, and a row in it


class Pager:
    def __init__(self, file: Path) -> None:
        self.file = file
        self.size: int | None = None  # None: there is no such file
        self._width = self._height = 1
        self._top: _Place | None = None  # None: follow the end

    @property
    def position(self) -> float | None:
        """How far into the file the window is. None while it follows the end."""
        return None if self._top is None else min(self._top[0] * _BLOCK / (self.size or 1), 1)

    def look(self, width: int, height: int) -> bool:
        """Whether the file or the window has changed its size."""
        before = self.size, self._width, self._height
        self._width, self._height = max(width, 2), max(height, 1)
        try:
            self.size = self.file.stat().st_size
        except OSError:
            self.size = None
        return before != (self.size, self._width, self._height)

    def rows(self) -> list[str]:
        block, skip = self._top or self._last_page()
        rows = self._rows(block)[skip:]
        while len(rows) < self._height and block < self._last_block:
            block += 1
            rows += self._rows(block)
        return rows[: self._height]

    def scroll(self, rows: int) -> None:
        end = self._last_page()
        top = self._moved(self._top or end, rows)
        self._top = top if top < end else None

    def to_start(self) -> None:
        self._top = (0, 0) if self._last_page() > (0, 0) else None

    def to_end(self) -> None:
        self._top = None

    @property
    def _last_block(self) -> int:
        return (self.size or 0) // _BLOCK

    def _last_page(self) -> _Place:
        return self._moved((self._last_block, len(self._rows(self._last_block))), -self._height)

    def _moved(self, place: _Place, rows: int) -> _Place:
        block, row = place[0], place[1] + rows
        while row < 0 and block > 0:
            block -= 1
            row += len(self._rows(block))
        while block < self._last_block and row >= (count := len(self._rows(block))):
            block, row = block + 1, row - count
        return block, max(row, 0)

    def _rows(self, block: int) -> list[str]:
        available = min((self.size or 0) - block * _BLOCK, 2 * _BLOCK)
        try:
            return _read_rows(self.file, block, max(available, 0), self._width)
        except OSError:
            return []


@functools.lru_cache(maxsize=32)  # a transcript is only ever added to
def _read_rows(file: Path, block: int, length: int, width: int) -> list[str]:
    with file.open("rb") as stream:
        stream.seek(block * _BLOCK)
        data = stream.read(length)
    start = _first_break(data[:_BLOCK]) if block else 0
    text = data[start : _BLOCK + _first_break(data[_BLOCK:])].decode(errors="replace")
    lines = plain(text).removesuffix("\n").split("\n") if text else []
    return [row for line in lines for row in _wrap(line.expandtabs(4), width)]


def _first_break(block: bytes) -> int:
    """A block's rows start after its first newline; if it has none, after a space or a whole character."""
    rest = _CONTINUATION.match(block)
    return block.find(b"\n") + 1 or block.find(b" ") + 1 or (rest.end() if rest else 0)


def _wrap(line: str, width: int) -> list[str]:
    if cell_len(line) <= width:
        return [line]
    rows = textwrap.wrap(line, width, break_on_hyphens=False)
    return [piece for row in rows for piece in chop_cells(row, width)] or [""]
