"""A unified diff, from bytes to files and hunks. Whatever might be an unread change is an error."""

import hashlib
import re

from msgspec.structs import replace

from council.core.diff import Diff, FileDiff, Hunk
from council.core.errors import CouncilError
from council.git.headers import BINARY_PATCH, read_header, stands_alone
from council.git.names import shown

SAVE_AGAIN = "Save the whole patch again, for instance with: git diff --output=change.patch"

_HUNK = re.compile(r"@@ -(\d{1,10})(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@", re.ASCII)
_MESSAGE = re.compile(r"(From|commit) [0-9a-f]{7,64}\b|From: |Subject: |# HG changeset patch")
# Lines that report a change and do not show it, each with the way to a patch that does.
_NOT_SHOWN = (
    (
        re.compile(r"diff --(cc|combined) |@@@ "),
        "is from a merge's combined diff, which leaves changes out",
        "Diff the merge against one parent: git diff MERGE^ MERGE",
    ),
    (
        re.compile(r"Only in .*: |Files .* differ$|File .* while file |Symbolic links .* differ$"),
        "names a file whose change is not in the patch",
        "Make the patch with: git diff --no-index OLD NEW (or diff -ruN OLD NEW)",
    ),
    (
        re.compile(r"Submodule .* [0-9a-f]{7,64}\.\.|\* Unmerged path "),
        "names a change that is not in the patch",
        "Resolve any conflict, then make the patch with: git diff --submodule=short",
    ),
    (
        re.compile(r"\*{15}|\d+(,\d+)?[acd]\d+(,\d+)?$"),
        "is from a diff that is not in the unified format",
        "Make the patch with: diff -u OLD NEW",
    ),
)


def parse(raw: bytes) -> Diff:
    files = _Reader(raw).files()
    if raw and not files:
        raise CouncilError("This is not a patch: it has no file header and hunk.", SAVE_AGAIN)
    return Diff(raw, hashlib.sha256(raw).hexdigest(), files)


class _Reader:
    def __init__(self, raw: bytes) -> None:
        self.rows = shown(raw).split("\n")  # not splitlines: a form feed or a CR is part of its line
        if not self.rows[-1]:
            self.rows.pop()
        self.at = 0

    def files(self) -> tuple[FileDiff, ...]:
        files = []
        in_series = in_message = False
        while self.at < len(self.rows):
            row = self.rows[self.at]
            if file := read_header(self.rows, self.at):
                files.append(self._file(file))
                in_message = False
                continue
            if _MESSAGE.match(row):
                in_series = in_message = True
            elif not (in_series and row.rstrip() == "--"):  # a mail's signature
                self._check_prose(row, in_message)
            self.at += 1
        return tuple(files)

    def _check_prose(self, row: str, in_message: bool) -> None:
        """A commit message may say nearly anything. Other text must not look like part of a change."""
        for pattern, problem, hint in _NOT_SHOWN[:1] if in_message else _NOT_SHOWN:
            if pattern.match(row):
                raise self._error(problem, hint)
        if row.startswith("@@ -") or (row.startswith(("+", "-")) and not in_message):
            raise self._error("is outside any hunk, so the patch was cut or edited, or is no patch")

    def _file(self, file: FileDiff) -> FileDiff:
        self.at += len(file.header)
        if file.header[-1] == BINARY_PATCH:
            self._skip_binary_data(file)
        hunks = []
        while not file.binary and (start := _HUNK.match(self._row())):
            hunks.append(self._hunk(start, file))
        if not hunks and not stands_alone(file):
            raise self._cut_off(file)
        if not file.path:
            raise CouncilError(f"A file before line {self.at + 1} of the patch has no name.", SAVE_AGAIN)
        return replace(file, hunks=tuple(hunks))

    def _hunk(self, start: re.Match[str], file: FileDiff) -> Hunk:
        old, new = int(start[2] or 1), int(start[4] or 1)
        rows, first = self.rows, self.at + 1
        for self.at in range(first, len(rows)):
            sign = rows[self.at][:1]
            if sign == "\\":
                continue
            if not old and not new:
                break
            old -= sign != "+"
            new -= sign != "-"
            # An empty row is a blank line of context whose space an editor trimmed.
            if sign not in "+- " or old < 0 or new < 0:
                raise self._error(f"does not fit its hunk in {file.path}, so the patch was cut or edited")
        else:
            self.at = len(rows)
        if old or new:
            raise self._cut_off(file)
        return Hunk(start.string, int(start[1]), int(start[3]), tuple(rows[first : self.at]))

    def _skip_binary_data(self, file: FileDiff) -> None:
        while True:
            while self._row():
                if self._row()[0] in "+-" or self._row().startswith("diff "):
                    raise self._cut_off(file)
                self.at += 1
            if self.at == len(self.rows):
                raise self._cut_off(file)
            self.at += 1
            if not self._row().startswith(("literal ", "delta ")):
                return

    def _row(self) -> str:
        return self.rows[self.at] if self.at < len(self.rows) else ""

    def _error(self, problem: str, hint: str = SAVE_AGAIN) -> CouncilError:
        return CouncilError(f"Line {self.at + 1} of the patch {problem}: {self._row()[:80]!r}", hint)

    def _cut_off(self, file: FileDiff) -> CouncilError:
        return CouncilError(f"The patch is cut off after line {self.at}, within {file.path}.", SAVE_AGAIN)
