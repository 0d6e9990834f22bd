"""A small project with tests, and a tests seat for it."""

import functools
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.sandbox import PROJECT

_BUBBLEWRAP = shutil.which("bwrap")

NO_BUBBLEWRAP = "bubblewrap is missing or cannot start"

APP = "def total(items):\n    return sum(items)\n"
TEST_APP = "from app import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
PROJECT_FILES = {
    "app.py": APP,
    "tests/test_app.py": TEST_APP,
    "run_tests.py": (PROJECT / "tests" / "evidence" / "mini_runner.py").read_text(),
}


def seat_settings(sandbox="none", **settings):
    """The table of a seat that runs PROJECT_FILES' tests."""
    table = {"kind": "tests", "sandbox": sandbox, "mutants": 0}
    table["command"] = [sys.executable, "-S", "run_tests.py", "{junit}", "{tests}"]
    if sandbox == "bubblewrap":
        table["mount"] = [sys.prefix]
    return table | settings


def offered_seat(repo):
    """The table that `council init` has written as a comment."""
    text = (repo.path / "council.toml").read_text()
    offer = text[text.index("# [seats.tests]") :].replace("\n# ", "\n").removeprefix("# ")
    return tomllib.loads(offer)["seats"]["tests"]


def provide_bubblewrap():
    """Put bwrap on the test's PATH, or skip the test."""
    if not _bubblewrap_works():
        pytest.skip(NO_BUBBLEWRAP)
    link = Path(os.get_exec_path()[0], "bwrap")
    link.unlink(missing_ok=True)
    link.symlink_to(_BUBBLEWRAP)


@functools.cache
def _bubblewrap_works():
    if not _BUBBLEWRAP:
        return False
    flags = ["--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "--proc", "/proc"]
    return subprocess.run([_BUBBLEWRAP, *flags, "/bin/sh", "-c", ":"], capture_output=True).returncode == 0
