"""Code is known by its content."""

import pytest

from council.core.fingerprint import Prints, fingerprint_of
from tests.support.changes import change
from tests.support.judging import concern, finding

FAULT = "    return sum(items[1:])\n"
TOTAL = f"def total(items):\n{FAULT}"
LOOKUP = "def find(users, name):\n    if name not in users:\n        return None\n    return users[name]\n"
GUARD = "    require_administrator(user)\n"
GUARDED = f"def delete(user, path):\n{GUARD}    os.remove(path)\n"


def prints(path, after, before=None):
    return Prints([change(path, after, before)])


@pytest.mark.parametrize(
    ("path", "text", "is_brought"),
    [
        ("other.py", f"import os\n\ndef add_up(items):\n{FAULT}", True),
        ("app.py", "class A:\n    def total(items):\n\t\treturn sum( items[1:] )\r\n", True),
        ("app.py", "def total(items):\n    return sum(items[1:])  # reviewed\n", True),
        ("app.js", "function total(items) {\n  return sum(items[1:]); // reviewed\n}\n", True),
        ("app.py", "def total(items):\n    return sum(items[:])\n", False),
        ("app.py", "def total(items):\n    # return sum(items[1:])\n", False),
    ],
)
def test_a_line_is_known_in_any_file_and_layout(path, text, is_brought):
    fingerprint = prints("app.py", TOTAL).at("app.py", 2, FAULT)

    assert prints(path, text).brings(fingerprint) is is_brought


@pytest.mark.parametrize(
    ("text", "is_brought"),
    [
        (LOOKUP.replace("users[name]\n", "users.get(name)\n"), True),
        (LOOKUP.replace("not in users", "is None"), True),
        ("def first(rows):\n    if not rows:\n        return None\n    return rows[0]\n", False),
    ],
)
def test_a_short_line_is_known_only_with_a_neighbour(text, is_brought):
    fingerprint = prints("app.py", LOOKUP).at("app.py", 3, "return None")

    assert prints("app.py", text).brings(fingerprint) is is_brought


@pytest.mark.parametrize(
    ("line", "quote"), [(None, GUARD), (2, f"-{GUARD}"), (2, "os.remove(path)"), (2, None)]
)
def test_a_deleted_line_is_the_code_however_the_finding_points_at_it(line, quote):
    unguarded = GUARDED.replace(GUARD, "")
    fingerprint = prints("app.py", unguarded, GUARDED).at("app.py", line, quote)

    assert prints("files.py", f"import os\n{unguarded}", GUARDED).brings(fingerprint)
    assert not prints("app.py", GUARDED).brings(fingerprint)


def test_a_finding_with_no_place_stands_on_the_changes_own_lines_and_not_its_boilerplate():
    header = (
        "# Copyright the authors. Licensed under the terms in LICENSE.\nfrom __future__ import annotations\n"
    )
    fingerprint = prints("app.py", header + TOTAL).at(None, None)

    assert prints("moved.py", TOTAL).brings(fingerprint)
    assert not prints("other.py", header + LOOKUP).brings(fingerprint)


def test_a_concern_that_was_stored_with_no_fingerprint_is_known_by_its_excerpt():
    code = "  2 |     if name not in users:\n> 3 |         return None\n  4 |     return users[name]"
    stored = concern(path="app.py", code=code, findings=(finding(path="app.py", quote="None"),))

    assert fingerprint_of(stored) == prints("app.py", LOOKUP).at("app.py", 3, "return None")


def test_prints_are_made_as_the_record_holds_them():
    assert prints("app.py", TOTAL).at("app.py", 2, FAULT) == ("+d6605e69e575",)
