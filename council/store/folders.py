"""The record holds diffs as they are, so only its owner may read it."""

from contextlib import suppress
from pathlib import Path


def make_private(folder: Path) -> None:
    """Make a folder of the record, and any that are missing above it."""
    for each in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        each.mkdir(mode=0o700, exist_ok=True)


def close_to_others(path: Path) -> None:
    """Take away what others may do with a file or a folder that is there, if it is this user's."""
    with suppress(OSError):
        mode = path.stat().st_mode
        if mode & 0o077:
            path.chmod(mode & 0o700)
