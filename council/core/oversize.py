"""The `exclude` line that would bring a diff down to size."""

import json
import re
from collections import Counter
from collections.abc import Sequence

_MOST_PATTERNS = 5


def exclude_line(sizes: Counter[str], room: float, kept: Sequence[str] = ()) -> str:
    """Adds to `kept` the fewest large files, or else top folders, without which the rest fits in `room`."""
    folders: Counter[str] = Counter()
    for path, size in sizes.items():
        folders["".join(path.partition("/")[:2])] += size
    for candidates in (sizes, folders):
        chosen, left = [], sizes.total()
        for path, size in candidates.most_common(_MOST_PATTERNS):
            if left > room:
                chosen.append("/" + re.sub(r"[][*?\\]| $", r"\\\g<0>", path))
                left -= size
        if left <= room:
            break
    return f"exclude = {json.dumps([*kept, *chosen], ensure_ascii=False)}"
