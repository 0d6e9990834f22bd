"""Putting back the text that git leaves out of a diff because one NUL made it call a file binary."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from council.git.encoding import SAMPLE_BYTES, is_mostly_text, is_source, is_wide_text, readable
from council.git.headers import INDEX, read_header
from council.git.limit import Excluded, check_patch_size, check_sizes
from council.git.names import NO_FILE, quote, shown
from council.git.objects import Objects

LINE_FLAGS = (
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--unified=3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
)

_BINARY_SECTION = re.compile(rb"^diff --git .*\n(?:(?!diff )[a-z].*\n)++Binary files .*\n", re.MULTILINE)


class _Side(NamedTuple):
    """A file before or after the change."""

    path: str
    mode: str
    blob: str

    @property
    def exists(self) -> bool:
        return bool(self.blob.strip("0"))

    def name(self, prefix: str) -> str:
        return quote(f"{prefix}/{self.path}".encode())

    def label(self, prefix: str) -> str:
        return self.name(prefix) + "\t" * (" " in self.path) if self.exists else NO_FILE

    def absent(self) -> "_Side":
        return self._replace(blob="0" * len(self.blob))


def reveal_text(objects: Objects, raw: bytes, excluded: Excluded) -> bytes:
    if b"\nBinary files " not in raw:
        return raw
    pairs = {section: _sides(section) for section in _BINARY_SECTION.findall(raw)}
    sides = [side for pair in pairs.values() for side in pair if side.exists]
    with objects.blobs([side.blob for side in sides]) as blobs:
        texts = {
            side: size
            for side, chunks in zip(sides, blobs, strict=True)
            if (size := _text_size(side, chunks))
        }
    check_sizes(
        [(old.path, new.path, abs(texts.get(new, 0) - texts.get(old, 0))) for old, new in pairs.values()],
        excluded,
    )

    def rewrite(found: re.Match[bytes]) -> bytes:
        old, new = pairs[found[0]]
        if old not in texts and new not in texts:
            return found[0]
        if all(side in texts for side in (old, new) if side.exists) and (hunks := _hunks(objects, old, new)):
            return found[0][: found[0].rindex(b"\nBinary files ") + 1] + hunks
        # Text for binary, binary for text, or only a new encoding: shown as git shows a change of type.
        return _alone(objects, old, old.absent(), old in texts) + _alone(
            objects, new.absent(), new, new in texts
        )

    raw = _BINARY_SECTION.sub(rewrite, raw)
    check_patch_size(raw, excluded)
    return raw


def _sides(section: bytes) -> tuple[_Side, _Side]:
    rows = shown(section).split("\n")
    file = read_header(rows, 0)
    assert file
    index = next(filter(None, map(INDEX.fullmatch, rows)))
    modes = [index[3]] if index[3] else [row[-6:] for row in rows if re.match(r"(old|new|deleted) ", row)]
    return _Side(file.old_path, modes[0], index[1]), _Side(file.path, modes[-1], index[2])


def _text_size(side: _Side, chunks: Iterable[bytes]) -> int:
    """The blob's size if it is text, and else 0."""
    start, dense, size = b"", b"", 0
    for chunk in chunks:
        start = start or chunk[:SAMPLE_BYTES]
        if len(dense) < SAMPLE_BYTES:
            dense += chunk.replace(b"\0", b"")
        size += len(chunk)
    is_text = is_source(side.path, start) or is_mostly_text(dense, side.path) or is_wide_text(start)
    return size if is_text else 0


def _alone(objects: Objects, old: _Side, new: _Side, is_text: bool) -> bytes:
    """The section for a file that is deleted, or added."""
    if not old.exists and not new.exists:
        return b""
    header = (
        f"diff --git {old.name('a')} {new.name('b')}\n"
        f"{'new' if new.exists else 'deleted'} file mode {new.mode}\nindex {old.blob}..{new.blob}\n"
    )
    names = (side.label(prefix).rstrip("\t") for side, prefix in ((old, "a"), (new, "b")))
    note = f"Binary files {' and '.join(names)} differ\n".encode()
    return header.encode() + ((is_text and _hunks(objects, old, new)) or note)


def _hunks(objects: Objects, old: _Side, new: _Side) -> bytes:
    """The `---` and `+++` lines and the hunks, or nothing if the two read the same."""
    for name, side in (("old", old), ("new", new)):
        (objects.folder / name).write_bytes(readable(objects.read(side.blob)) if side.exists else b"")
    with objects.git.stream("diff", "--no-index", "--text", *LINE_FLAGS, "old", "new", ok=(0, 1)) as output:
        _, start, hunks = output.read().partition(b"\n@@ ")
    return f"--- {old.label('a')}\n+++ {new.label('b')}".encode() + start + hunks if start else b""
