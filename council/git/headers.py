"""What the lines before a file's first hunk say about it."""

import re
from collections.abc import Sequence

from council.core.diff import FileDiff, Status
from council.git.names import NO_FILE, labelled, split_pair, unquote, without_prefixes, without_roots

GIT_START = "diff --git "
BINARY_PATCH = "GIT binary patch"
BINARY_NOTE = re.compile(r"Binary files (.+) differ")
INDEX = re.compile(r"index ([0-9a-f]+)\.\.([0-9a-f]+)(?: (\d+))?")

_FIELD = re.compile(
    r"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)"
    r"|(?:dis)?similarity index|index) (.+)"
)
_EPOCH = re.compile(r"\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? ")  # how `diff -N` dates a missing file
_EMPTY_BLOBS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)


def read_header(rows: Sequence[str], start: int) -> FileDiff | None:
    """The file whose header begins at this row, as yet without hunks."""
    if rows[start].startswith(GIT_START):
        return _git_header(rows, start)
    if labels := _labels(rows, start):
        old, new = without_roots(*map(labelled, labels))
        absent = [labelled(label) == NO_FILE or bool(_EPOCH.search(label)) for label in labels]
        status: Status = "modified" if absent[0] == absent[1] else "added" if absent[0] else "deleted"
        return FileDiff(new, old, status, labels)
    if note := BINARY_NOTE.fullmatch(rows[start]):
        old, new = without_roots(*split_pair(note[1], " and "))
        return FileDiff(new, old, "modified", (rows[start],), binary=True)
    return None


def stands_alone(file: FileDiff) -> bool:
    """Whether the header is a whole change with no hunk: a binary or empty file, a rename, a new mode."""
    if file.binary:
        return True
    if file.header[-1].startswith("+++ "):
        return False
    if index := blob_ids(file):
        return all(not blob.strip("0") or any(e.startswith(blob) for e in _EMPTY_BLOBS) for blob in index)
    fields = _fields(file.header)
    if file.status in ("renamed", "copied"):
        return fields.get("similarity index", "100%") == "100%"
    return "new mode" in fields and "similarity index" not in fields


def blob_ids(file: FileDiff) -> tuple[str, str] | None:
    """The old and the new blob. A side that does not exist is all zeros."""
    return next(((index[1], index[2]) for index in map(INDEX.fullmatch, file.header) if index), None)


def _git_header(rows: Sequence[str], start: int) -> FileDiff:
    end = start + 1
    while end < len(rows) and _FIELD.fullmatch(rows[end]):
        end += 1
    fields = _fields(rows[start:end])
    names = list(split_pair(rows[start].removeprefix(GIT_START)))
    binary = end < len(rows) and (rows[end] == BINARY_PATCH or bool(BINARY_NOTE.fullmatch(rows[end])))
    labels = _labels(rows, end)
    status: Status = (
        "added" if "new file mode" in fields else "deleted" if "deleted file mode" in fields else "modified"
    )
    # These names win over those of the first line, as they do when the patch is applied.
    for side, name in enumerate(map(labelled, labels)):
        if name == NO_FILE:
            status = "deleted" if side else "added"
        else:
            names[side] = name
    old, new = without_prefixes(*names)
    for verb in ("rename", "copy"):
        if f"{verb} from" in fields and f"{verb} to" in fields:
            old, new = unquote(fields[f"{verb} from"]), unquote(fields[f"{verb} to"])
            status = "renamed" if verb == "rename" else "copied"
    header = tuple(rows[start : end + binary + len(labels)])
    return FileDiff(old if status == "deleted" else new, old, status, header, binary=binary)


def _fields(rows: Sequence[str]) -> dict[str, str]:
    return {field[1]: field[2] for field in map(_FIELD.fullmatch, rows) if field}


def _labels(rows: Sequence[str], at: int) -> tuple[str, ...]:
    if at + 1 < len(rows) and rows[at].startswith("--- ") and rows[at + 1].startswith("+++ "):
        return rows[at], rows[at + 1]
    return ()
