"""Splitting a diff into parts that each fit a prompt: by file, then by hunk, then by lines."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from council.core.diff import FileDiff, Hunk
from council.core.text import size
from council.review.visible import visible

_CONTINUED = "\\ The line goes on\n"
_HUNK_HEADER_BYTES = 64


class Part(NamedTuple):
    text: str
    spans: tuple[tuple[str, int], ...]  # each piece's path, and its first line in the new file


def split(files: Sequence[FileDiff], room: int) -> list[Part]:
    """Every line of every file is in exactly one part of at most `room` bytes."""
    texts = [visible(file.text()) for file in files]
    if sum(map(size, texts)) <= room:
        return [Part("".join(texts), tuple((file.path, 0) for file in files))]
    groups: dict[tuple[str, str], list[Part]] = {}
    homes = {_stem(file.path): posixpath.dirname(file.path) for file in files if not _is_test(file.path)}
    for file, text in zip(files, texts, strict=True):
        pieces = [Part(text, ((file.path, 0),))] if size(text) <= room else _pieces(file, room)
        home = homes.get(_stem(file.path)) if _is_test(file.path) else None
        folder = posixpath.dirname(file.path) if home is None else home
        groups.setdefault((folder, _stem(file.path)), []).extend(pieces)
    return _pack([groups[key] for key in sorted(groups)], room)


def part_of(parts: Sequence[Part], path: str | None, line: int | None) -> int:
    """The index of the part that holds the place, or else of the first."""
    starts = [(first, index) for index, part in enumerate(parts) for own, first in part.spans if own == path]
    before = [start for start in starts if start[0] <= (line or 0)]
    return max(before)[1] if before else min(starts, default=(0, 0))[1]


def _pack(groups: list[list[Part]], room: int) -> list[Part]:
    """A file and its tests stay in one part when they fit in one."""
    bins: list[list[Part]] = [[]]
    used = 0
    for group in groups:
        together = sum(size(piece.text) for piece in group)
        for piece in group:
            needed = together if piece is group[0] and together <= room else size(piece.text)
            if used and used + needed > room:
                bins.append([])
                used = 0
            bins[-1].append(piece)
            used += size(piece.text)
    return [
        Part("".join(piece.text for piece in pieces), tuple(span for piece in pieces for span in piece.spans))
        for pieces in bins
    ]


def _pieces(file: FileDiff, room: int) -> list[Part]:
    header = visible("\n".join(file.header)) + "\n"
    room = max(room - size(header), 4 * _HUNK_HEADER_BYTES)
    runs = [[Part(text, ((file.path, first),))] for hunk in file.hunks for first, text in _runs(hunk, room)]
    return [Part(header + piece.text, piece.spans[:1] or ((file.path, 0),)) for piece in _pack(runs, room)]


def _runs(hunk: Hunk, room: int) -> Iterator[tuple[int, str]]:
    """The hunk, or if it is too large, smaller hunks with true line numbers."""
    whole = visible("\n".join((hunk.header, *hunk.body))) + "\n"
    if size(whole) <= room:
        yield hunk.new_start, whole
        return
    room -= _HUNK_HEADER_BYTES
    old, new = first_old, first_new = hunk.old_start, hunk.new_start
    rows: list[str] = []
    used = 0

    def run() -> tuple[int, str]:
        return first_new, f"@@ -{first_old},{old - first_old} +{first_new},{new - first_new} @@\n" + "".join(
            rows
        )

    for line in hunk.body:
        for row in _rows(visible(line), room):
            if used + size(row) > room:
                yield run()
                rows, used, first_old, first_new = [], 0, old, new
            rows.append(row)
            used += size(row)
        old += line[:1] not in ("+", "\\")
        new += line[:1] not in ("-", "\\")
    yield run()


def _rows(line: str, room: int) -> Iterator[str]:
    """The line; or, if even that is too large, stretches of it that end between words where they can."""
    if size(line) < room:
        yield line + "\n"
        return
    sign, data = line[0], line[1:].encode()
    start, step = 0, room - len(_CONTINUED) - 2
    while len(data) - start > step:
        stretch = data[start : start + step].decode(errors="ignore")
        last_word = re.search(r"[\w.-]{0,80}\Z", stretch[-80:])
        if last_word and len(last_word[0]) < min(80, len(stretch)):
            stretch = stretch[: len(stretch) - len(last_word[0])]
        yield f"{sign}{stretch}\n{_CONTINUED}"
        start += size(stretch)
    yield f"{sign}{data[start:].decode()}\n"


def _is_test(path: str) -> bool:
    return _stem(path) != posixpath.basename(path).partition(".")[0] or bool(
        re.search(r"\.(test|spec)\.", path)
    )


def _stem(path: str) -> str:
    return re.sub(r"^test_|_(test|spec)$|Tests?$", "", posixpath.basename(path).partition(".")[0])
