"""Writing a tree into a folder. The tree is the author's, so no name or link in it is trusted."""

import errno
import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from council.core.errors import Unavailable
from council.git.objects import Objects

_MAX_HOPS = 40
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
# Empty, `.`, `..`, or `.git` in any spelling that some file system takes for it.
_BAD_PART = re.compile(r"(?:^|/)(?:\.{0,2}|(?:\.git|git~1)[. ]*)(?:/|\Z)", re.IGNORECASE)
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_BAD_ON_WINDOWS = re.compile(
    r'[\\:*?"<>|\x00-\x1f]|[. ](?:/|\Z)|(?:^|/)(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|\Z)', re.IGNORECASE
)
# A name that this file system cannot hold, or takes for an earlier one.
_BAD_NAME = (errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.EILSEQ, errno.EINVAL)


class Entry(NamedTuple):
    name: bytes
    mode: int
    blob: str


def export(objects: Objects, entries: Sequence[Entry], folder: Path) -> None:
    """Every folder and file is made before the first link, so nothing is written through one."""
    named = [(entry.name.decode(errors="surrogateescape"), entry) for entry in entries]
    named = [(name, entry) for name, entry in named if _is_safe(name)]
    links, made = {}, {""}
    with objects.blobs([entry.blob for _, entry in named]) as blobs:
        for (name, entry), content in zip(named, blobs, strict=True):
            try:
                if (parent := name.rpartition("/")[0]) not in made:
                    (folder / parent).mkdir(parents=True, exist_ok=True)
                    made.add(parent)
                if stat.S_ISLNK(entry.mode):
                    links[name] = b"".join(content).decode(errors="surrogateescape")
                else:
                    _write(f"{folder}/{name}", entry.mode, content)
            except OSError as error:
                if error.errno not in _BAD_NAME:
                    raise Unavailable(
                        f"Cannot write a copy of the tree to {folder}: {error.strerror}.",
                        "Make room there, or set TMPDIR to another folder.",
                    ) from None
    _link(links, folder.resolve())


def _is_safe(name: str) -> bool:
    if os.name == "nt" and _BAD_ON_WINDOWS.search(name):
        return False
    return not _BAD_PART.search(name if name.isascii() else _IGNORED_BY_MACOS.sub("", name))


def _write(path: str, mode: int, content: Iterable[bytes]) -> None:
    descriptor = os.open(path, _CREATE, 0o777 if mode & stat.S_IXUSR else 0o666)
    try:
        for chunk in content:
            while chunk:
                chunk = chunk[os.write(descriptor, chunk) :]
    finally:
        os.close(descriptor)


def _link(links: Mapping[str, str], folder: Path) -> None:
    made = []
    for name, target in links.items():
        if _stays_inside(name, links):
            with suppress(OSError, ValueError):  # Windows allows links only to some users
                (folder / name).symlink_to(target)
                made.append(folder / name)
    # A file system that ignores case can join links that the tree keeps apart.
    for link in [link for link in made if not Path(os.path.realpath(link)).is_relative_to(folder)]:
        link.unlink()


def _stays_inside(link: str, links: Mapping[str, str]) -> bool:
    """Follow the link as the system would, through any other links on its way."""
    here: list[str] = []
    ahead, hops = link.split("/")[::-1], 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            if not here:
                return False
            here.pop()
        elif (target := links.get("/".join([*here, part]))) is not None:
            hops += 1
            if hops > _MAX_HOPS or len(target) > 4096 or re.search(r"^/|^.:|\\", target):
                return False
            ahead += target.split("/")[::-1]
        elif part not in ("", "."):
            here.append(part)
    return True
