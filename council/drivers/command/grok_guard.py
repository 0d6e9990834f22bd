"""The hook that grok runs before each tool call, to keep it in the tree: `python -IS grok_guard.py TREE LOG`.

grok's own `--sandbox strict` leaves /tmp, /var, /proc and its login readable. Its `--deny` rules miss a
path in quotes, and hide files of the tree from its search. A hook sees each call as the model wrote it.

grok goes on when a hook fails, so each call that passes is logged, and the decoder believes no other.
"""

import json
import re
import sys
from pathlib import Path

_DENY = 2
# grok expands a leading tilde, and strips spaces and quotes from both ends.
_REWRITTEN = re.compile(r"""\A~|\A[\s"'`]|[\s"'`]\Z""")


def is_inside(path: str, tree: Path) -> bool:
    """Return whether a path, as grok will read it, is in the tree."""
    if _REWRITTEN.search(path) or not path.isprintable() or ".." in re.split(r"[/\\]", path):
        return False
    return (tree / path).resolve().is_relative_to(tree)


def main(tree: Path, log: Path) -> None:
    call = json.load(sys.stdin.buffer)
    # Any text but a search's pattern may be a path, whatever a later release calls it.
    paths = [value for key, value in call["toolInput"].items() if key != "pattern" and isinstance(value, str)]
    if call.get("toolInputTruncated") or not all(is_inside(path, tree) for path in paths):
        raise PermissionError
    with log.open("a", encoding="utf-8") as file:
        file.write(f"{call['toolUseId']}\n")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception:  # any other exit code would let the call through
        print("Only files in the working folder can be read. Give a plain path from there.", file=sys.stderr)
        sys.exit(_DENY)
