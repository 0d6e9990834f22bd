"""The user's own folders."""

import os
import sys
from pathlib import Path

from council.core.policy import POLICY_FILE


def config_folder() -> Path:
    return _folder("XDG_CONFIG_HOME", "APPDATA", ".config")


def data_folder() -> Path:
    return _folder("XDG_DATA_HOME", "LOCALAPPDATA", ".local/share")


def user_file() -> Path:
    return config_folder() / POLICY_FILE


def record_folder(git_common_dir: Path | None) -> Path:
    if home := os.environ.get("COUNCIL_HOME"):
        return Path(home).expanduser().absolute()
    return git_common_dir / "council" if git_common_dir else data_folder()


def _folder(xdg: str, windows: str, under_home: str) -> Path:
    named = os.environ.get(xdg) or (os.environ.get(windows) if sys.platform == "win32" else None)
    # A relative path would be inside the repository under review.
    return (Path(named) if named and Path(named).is_absolute() else Path.home() / under_home) / "council"
