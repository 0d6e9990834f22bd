"""A change made from two texts, for tests and benchmarks that need no repository."""

import difflib
import re

from council.core.diff import FileDiff, Hunk


def change(path, after, before=None, *, old_path=None, context=3):
    """The diff of one file. Without `before` the file is added."""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    hunks = []
    for row in list(difflib.unified_diff(old, new, lineterm="", n=context))[2:]:
        if header := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            hunks.append((row, int(header[1]), int(header[2]), []))
        else:
            hunks[-1][3].append(row)
    status = "added" if before is None else "renamed" if old_path else "modified"
    return FileDiff(
        path, old_path or path, status, (), tuple(Hunk(*head, tuple(body)) for *head, body in hunks)
    )


class Files:
    """As much of a tree as the rules read."""

    def __init__(self, texts):
        self.texts = texts

    def read(self, path):
        return self.texts[path].encode() if path in self.texts else None
