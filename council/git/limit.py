"""The most that council reviews at once, and the advice for a diff beyond it."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from typing import IO

from council.core.errors import CouncilError
from council.core.oversize import exclude_line
from council.git.headers import GIT_START, read_header
from council.git.names import shown

Excluded = Callable[[str], bool]
Size = tuple[str, str, int]  # old path, new path, bytes

MAX_DIFF_BYTES = 50_000_000

_CHUNK_BYTES = 2**20
_HEADER_BYTES = 2**13


def nothing(path: str) -> bool:
    return False


def check_sizes(sizes: Iterable[Size], excluded: Excluded) -> None:
    counted: Counter[str] = Counter()
    for old, new, size in sizes:
        if not (excluded(old) and excluded(new)):
            counted[old if excluded(new) else new] += size
    if counted.total() <= MAX_DIFF_BYTES:
        return
    largest = "".join(f"\n  {size / 1e6:7.1f} MB  {path}" for path, size in counted.most_common(5))
    raise CouncilError(
        f"The diff is over the limit of {MAX_DIFF_BYTES / 1e6:g} MB. Its largest files:{largest}",
        f"Split the change, or leave generated files out in council.toml: {exclude_line(counted, MAX_DIFF_BYTES)}",
    )


def check_patch_size(raw: bytes, excluded: Excluded) -> None:
    if len(raw) > MAX_DIFF_BYTES:
        meter = _Meter(GIT_START if GIT_START.encode() in raw else "--- ")
        for start in range(0, len(raw), _CHUNK_BYTES):
            meter.feed(raw[start : start + _CHUNK_BYTES])
        check_sizes(meter.sizes(), excluded)


def read_within_limit(stream: IO[bytes], excluded: Excluded) -> bytes:
    """git's diff, held on disk until it is known to fit."""
    meter = _Meter(GIT_START)
    # Reading some way past the limit finds the files to blame, and not just the first in the alphabet.
    checkpoint = stride = 4 * MAX_DIFF_BYTES
    with tempfile.SpooledTemporaryFile(8 * _CHUNK_BYTES) as spool:
        while chunk := stream.read(_CHUNK_BYTES):
            spool.write(chunk)
            meter.feed(chunk)
            if spool.tell() > checkpoint:
                check_sizes(meter.sizes(), excluded)
                checkpoint += stride
        if spool.tell() > MAX_DIFF_BYTES:
            check_sizes(meter.sizes(), excluded)
        spool.seek(0)
        return spool.read()


class _Meter:
    """Weighs each file of a diff that passes through it, and keeps only the headers."""

    def __init__(self, start: str) -> None:
        self._start = start
        self._boundary = f"\n{start}".encode()
        self._held = b"\n"  # the end of the last chunk, where a boundary may have begun
        self._heads = [b""]
        self._sizes = [0]

    def feed(self, chunk: bytes) -> None:
        pieces = (self._held + chunk).split(self._boundary)
        keep = len(self._boundary) - 1
        pieces[-1], self._held = pieces[-1][:-keep], pieces[-1][-keep:]
        for number, piece in enumerate(pieces):
            if number:
                self._heads.append(b"")
                self._sizes.append(len(self._boundary))
            if b"\n@@" not in self._heads[-1]:
                head, hunk, _ = (self._heads[-1] + piece[:_HEADER_BYTES]).partition(b"\n@@")
                self._heads[-1] = head[:_HEADER_BYTES] + hunk
            self._sizes[-1] += len(piece)

    def sizes(self) -> Iterable[Size]:
        old = new = "(text before the first file)"
        for number, (head, size) in enumerate(zip(self._heads, self._sizes, strict=True)):
            if number and (file := read_header((self._start + shown(head)).split("\n"), 0)):
                old, new = file.old_path, file.path
            if size:
                yield old, new, size
