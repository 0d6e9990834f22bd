"""How scratch folders are named, so that they can be told from the user's."""

import re

SCRATCH_PREFIX = "council-"
WORK_FOLDER = "work"  # in an attempt's scratch folder: where a command starts, and where the tree is exported

_EXPORT = re.compile(rf"(?<![^/]){SCRATCH_PREFIX}[^/]*/{WORK_FOLDER}/")


def paths_in_export(path: str) -> list[str]:
    """What a path into a command's copy of the tree may be called in the repository. Empty for any other."""
    return [path[found.end() :] for found in _EXPORT.finditer(path)]
