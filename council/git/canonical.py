"""The canonical diff: the same bytes for the same two trees, on anyone's machine."""

from council.core.diff import Diff
from council.git.limit import Excluded, read_within_limit
from council.git.objects import Objects
from council.git.parse import parse
from council.git.reveal import LINE_FLAGS, reveal_text

# Every recorded verdict is pinned to the bytes that these flags give.
_FLAGS = (
    *LINE_FLAGS,
    "--full-index",
    "--find-renames=50%",
    "-l1000",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--no-relative",
    "--submodule=short",
    "--ignore-submodules=none",
)
_SUBMODULE_OR_ABSENT = ("160000", "000000")


def canonical_diff(objects: Objects, base: str, head: str, excluded: Excluded) -> Diff:
    if objects.fetch:
        objects.need_trees(base, head)
        objects.need(_changed_blobs(objects, base, head))
    with objects.git.stream("diff-tree", "-r", "-p", *_FLAGS, base, head, "--") as output:
        raw = read_within_limit(output, excluded)
    return parse(reveal_text(objects, raw, excluded))


def _changed_blobs(objects: Objects, base: str, head: str) -> list[str]:
    blobs = []
    for record in objects.git.records("diff-tree", "-r", "-z", "--no-renames", base, head, "--")[::2]:
        old_mode, new_mode, old, new, _ = record[1:].decode().split()
        blobs += [
            blob for mode, blob in ((old_mode, old), (new_mode, new)) if mode not in _SUBMODULE_OR_ABSENT
        ]
    return blobs
