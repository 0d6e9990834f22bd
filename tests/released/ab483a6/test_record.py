"""A released record of format 2 opens whole, and its lanes go on."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from tests.released.ab483a6 import history
from tests.released.ab483a6.history import (
    FIXED,
    FIXTURES,
    OPEN,
    PUSHED,
    TAKEN_BACK,
    WAIVED,
    WAIVED_ADVISORY,
    WAIVED_DISPUTE,
    asked_about,
    waivers,
)
from tests.released.history import released_part, states
from tests.support.codes import FAIL, INCONCLUSIVE, OK, PASS
from tests.support.sandbox import Repo

DUMP = (FIXTURES / "record.sql").read_text(encoding="utf-8")
TESTER = "tester <tester@example.invalid>"
WAIVERS = {
    WAIVED: (TESTER, "The log is private until the next release."),
    WAIVED_DISPUTE: (TESTER, "Each key is read once."),
    WAIVED_ADVISORY: (TESTER, "The process ends right after."),
}
STILL_WAIVED = dict.fromkeys(WAIVERS, "waived")


@pytest.fixture(autouse=True)
def record(repo):
    folder = repo.path / ".git" / "council"
    folder.mkdir()
    with closing(sqlite3.connect(folder / "council.db")) as connection:
        connection.executescript(DUMP)


@pytest.fixture
def verdicts():
    """The stored verdicts, oldest first, from a copy that council never opens."""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(DUMP)
        return [json.loads(text) for (text,) in connection.execute("select json from verdicts order by seq")]


@pytest.fixture
def seat(council):
    """A seat that finds nothing, and says nothing of earlier concerns."""
    seat = council.seat("a")
    council.policy()
    return seat


@pytest.fixture
def push_hotfix(council, repo, sandbox):
    """Runs the pre-push hook as git would for a first push of `hotfix`."""
    origin = Repo.init(sandbox / "origin.git", "--bare")
    repo.git("remote", "add", "origin", origin.path)
    repo.git("push", "-q", "origin", "main")
    repo.git("switch", "-q", "hotfix")

    def push():
        update = f"refs/heads/hotfix {repo.git('rev-parse', 'hotfix')} refs/heads/hotfix {'0' * 40}\n"
        return council("hook", "pre-push", "origin", origin.path, stdin=update.encode())

    return push


def test_the_log_lists_every_run(council):
    runs = council("log", "--format", "json").json

    assert [(run["purpose"], run["lane"], run["verdict"]) for run in runs] == [
        ("gate", "push:hotfix", "FAIL"),
        ("unwaive", "feat", "FAIL"),
        ("gate", "feat", "FAIL"),
        *[("waive", "feat", "FAIL")] * 4,
        ("gate", "feat", "FAIL"),
    ]


def test_every_verdict_is_shown_as_it_was_stored(council, verdicts):
    shown = [council("show", verdict["run"], "--format", "json").json for verdict in verdicts]

    assert len(verdicts) == 8
    assert released_part(shown, verdicts) == verdicts


def test_every_pinned_diff_is_whole(council, verdicts):
    diffs = [council("show", verdict["run"], "--diff").raw for verdict in verdicts]

    assert [hashlib.sha256(diff).hexdigest() for diff in diffs] == [
        verdict["diff_sha"] for verdict in verdicts
    ]


def test_the_first_round_keeps_the_states_from_before_the_waivers(council, verdicts):
    result = council("show", verdicts[0]["run"], "--format", "json")

    blocking = dict.fromkeys([OPEN, WAIVED, TAKEN_BACK, FIXED], "blocking")
    assert states(result) == blocking | {WAIVED_DISPUTE: "disputed", WAIVED_ADVISORY: "advisory"}


def test_the_second_round_keeps_the_states_that_the_unwaive_left(council, verdicts):
    result = council("show", verdicts[-2]["run"], "--format", "json")

    assert states(result) == STILL_WAIVED | {OPEN: "blocking", TAKEN_BACK: "blocking", FIXED: "fixed"}


def test_a_later_gate_asks_about_the_open_concern_and_the_unwaived_one(council, repo, seat):
    history.commit(repo, history.ROUND_THREE)

    result = council.gate()

    assert asked_about(seat) == {OPEN, TAKEN_BACK}
    assert (result.code, result.json["round"]) == (FAIL, 3)
    assert states(result) == STILL_WAIVED | {OPEN: "blocking", TAKEN_BACK: "blocking"}


def test_a_later_gate_honours_the_waivers(council, repo, seat):
    seat.script({"earlier": "fixed"})
    history.commit(repo, history.ROUND_THREE)

    result = council.gate()

    assert result.code == PASS
    assert states(result) == STILL_WAIVED | {OPEN: "fixed", TAKEN_BACK: "fixed"}
    assert waivers(result) == WAIVERS


@pytest.mark.parametrize(
    ("id", "code", "state"),
    [
        (WAIVED, PASS, "waived"),
        (WAIVED_DISPUTE, PASS, "waived"),
        (WAIVED_ADVISORY, PASS, "waived"),
        (TAKEN_BACK, FAIL, "blocking"),
    ],
)
def test_a_finding_raised_again_is_covered_unless_its_waiver_was_taken_back(
    council, repo, seat, verdicts, id, code, state
):
    [finding] = [concern["findings"][0] for concern in verdicts[0]["concerns"] if concern["id"] == id]
    again = {key: finding[key] for key in ("severity", "title", "detail", "path", "line", "quote")}
    seat.script({"findings": [again], "earlier": "fixed"})
    history.commit(repo, history.ROUND_THREE)

    result = council.gate()

    assert result.code == code
    assert states(result) == STILL_WAIVED | {OPEN: "fixed", TAKEN_BACK: "fixed", id: state}


@pytest.mark.parametrize(
    ("id", "code", "state"),
    [
        (WAIVED, FAIL, "blocking"),
        (WAIVED_DISPUTE, INCONCLUSIVE, "disputed"),
        (WAIVED_ADVISORY, PASS, "advisory"),
    ],
)
def test_a_released_waiver_can_be_taken_back(council, repo, seat, id, code, state):
    seat.script({"earlier": "fixed"})
    history.commit(repo, history.ROUND_THREE)
    council.gate()

    result = council("unwaive", id, "--format", "json")

    assert (result.code, states(result)[id]) == (code, state)


def test_a_gate_of_the_branch_asks_about_what_only_the_hook_saw(council, repo, seat):
    repo.git("switch", "-q", "hotfix")
    history.commit(repo, history.HOTFIX_TWO)

    result = council.gate()

    assert asked_about(seat) == {PUSHED}
    assert (result.code, states(result)) == (FAIL, {PUSHED: "blocking"})


def test_the_same_push_is_refused_again(seat, push_hotfix):
    result = push_hotfix()

    assert result.code == FAIL
    assert PUSHED in result.out


@pytest.mark.parametrize(("answer", "code"), [("open", FAIL), ("fixed", OK)])
def test_the_next_push_turns_on_the_answer_for_its_concern(repo, seat, push_hotfix, answer, code):
    seat.script({"earlier": answer})
    history.commit(repo, history.HOTFIX_TWO)

    result = push_hotfix()

    assert asked_about(seat) == {PUSHED}
    assert result.code == code
