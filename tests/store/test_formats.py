"""A record of each released format opens, whole, and its lane goes on."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlite_utils

from council.store.database import VERSION
from council.store.migrations import migrations
from council.store.record import Record

FORMATS = sorted(Path(__file__).parent.glob("format-*.sql"))


def is_within(old, new):
    """Whether `new` holds all that `old` does. A later version may add keys."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.fixture(params=FORMATS, ids=lambda file: file.stem)
def verdicts(request, repo):
    """Puts the record in place: a FAIL, a repeat, an appeal, a waiver, and a second round that fails."""
    (repo.path / ".git" / "council").mkdir()
    with closing(sqlite3.connect(repo.path / ".git" / "council" / "council.db")) as db:
        db.executescript(request.param.read_text(encoding="utf-8"))
        return [json.loads(text) for (text,) in db.execute("select json from verdicts order by seq")]


def test_every_format_has_a_fixture_and_a_migration():

    with closing(sqlite_utils.Database(memory=True)) as db:
        assert len(FORMATS) == len(migrations.pending(db)) == VERSION


def test_every_run_can_be_read(council, repo, verdicts):
    listed = json.loads(council("log", "--format", "json").out)
    assert [run["verdict"] for run in listed] == ["FAIL", "PASS", "FAIL", "FAIL", "FAIL"]
    with closing(Record(repo.path / ".git" / "council")) as record:
        for verdict in verdicts:
            assert is_within(verdict, council("show", verdict["run"], "--format", "json").json)
            assert hashlib.sha256(record.runs.diff(verdict["diff_sha"])).hexdigest() == verdict["diff_sha"]
            assert record.runs.view(verdict["run"]).verdict == verdict["verdict"]


@pytest.mark.usefixtures("change")
def test_its_open_concern_and_its_waiver_carry_into_the_next_round(council, repo, verdicts):
    repo.commit({"auth.py": "log(user)\n"})
    council.seat("a", {}, {"earlier": "fixed"})
    council.policy()
    ids = [each["id"] for each in verdicts[-1]["concerns"]]
    for code, states in ((1, ["blocking", "waived"]), (0, ["fixed", "waived"])):
        result = council.gate()
        assert (result.code, result.json["round"]) == (code, 3)
        assert {each["id"]: each["state"] for each in result.json["concerns"]} == dict(
            zip(ids, states, strict=True)
        )
