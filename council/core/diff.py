"""A parsed diff. Bytes that are not UTF-8 appear in its text as backslash escapes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

Status = Literal["added", "deleted", "modified", "renamed", "copied"]


class Line(NamedTuple):
    sign: str  # "+", "-" or " "
    old: int | None
    new: int | None
    text: str


class Hunk(Struct, frozen=True):
    header: str  # the "@@ ... @@" line
    old_start: int
    new_start: int
    body: tuple[str, ...]  # each with its sign and no "\n"; "\ No newline..." lines are kept

    def lines(self) -> Iterator[Line]:
        old, new = self.old_start, self.new_start
        for raw in self.body:
            sign = raw[:1] or " "
            if sign == "\\":
                continue
            yield Line(sign, None if sign == "+" else old, None if sign == "-" else new, raw[1:])
            old += sign != "+"
            new += sign != "-"


class FileDiff(Struct, frozen=True):
    """One section of a diff. A type change is two sections with one path."""

    path: str  # the new path, or the old one of a deleted file
    old_path: str
    status: Status
    header: tuple[str, ...]  # the lines before the first hunk
    hunks: tuple[Hunk, ...] = ()
    binary: bool = False

    def lines(self) -> Iterator[Line]:
        for hunk in self.hunks:
            yield from hunk.lines()

    def added_lines(self) -> set[int]:
        return {line.new for line in self.lines() if line.sign == "+" and line.new is not None}

    def text(self) -> str:
        rows = [*self.header, *(row for hunk in self.hunks for row in (hunk.header, *hunk.body))]
        return "\n".join(rows) + "\n"


class Diff(Struct, frozen=True):
    raw: bytes  # the pinned bytes
    sha: str  # their SHA-256
    files: tuple[FileDiff, ...]
