"""Reproducers in the gate: who is asked, what blocks, and what closes a concern that has one."""

import pytest

from tests.support.codes import FAIL, INCONCLUSIVE, PASS
from tests.support.projects import APP, PROJECT_FILES, provide_bubblewrap, seat_settings

# The project's own test passes with this: it never adds up more than two items.
BROKEN = "def total(items):\n    return sum(items[:2])\n"
FINDING = {"severity": "P2", "title": "total() drops the third item", "path": "app.py", "line": 2}
TEST = "import app\n\ndef test_three():\n    assert app.total([1, 1, 1]) == 3\n"
REPRODUCER = {"path": "tests/test_three.py", "content": TEST, "fix": None}
OF_NEW_CODE = {
    "path": "tests/test_limit.py",
    "content": "import app\n\ndef test_limit():\n    assert app.LIMIT == 2\n",
    "fix": [{"path": "app.py", "old": "LIMIT = 1", "new": "LIMIT = 2"}],
}
PROOF = {"reason": "Scripted.", "path": "app.py", "quote": "    return sum(items[:2])"}


@pytest.fixture
def reviewer(council):
    return council.seat("reviewer", {"findings": [FINDING]})


@pytest.fixture
def judge(council):
    return council.seat("judge", {"reproducer": REPRODUCER})


@pytest.fixture(autouse=True)
def project(council, repo, reviewer, judge):
    provide_bubblewrap()
    repo.commit(PROJECT_FILES)
    repo.branch("feat")
    repo.commit({"app.py": BROKEN})
    council.policy({"tests": seat_settings("bubblewrap", reproduce=True)}, adjudicator="judge")


def roles(seat):
    return [prompt.split()[1] for prompt in seat.prompts]


def test_a_regression_blocks_even_at_p2_and_is_asked_for_once(council, judge):
    first = council.gate()
    again = council.gate()

    assert (first.code, first.concern["severity"], first.concern["basis"]) == (FAIL, "P2", "evidence")
    assert first.concern["reproducer"] == {
        "path": "tests/test_three.py",
        "content": TEST,
        "outcome": "regression",
    }
    assert (again.code, council.status().code) == (FAIL, FAIL)
    assert roles(judge) == ["reproduce"]
    assert f"\nCOUNCIL-CONCERN {first.concern['id']}\n" in judge.prompts[0]
    for format in ("text", "markdown"):
        assert "assert app.total([1, 1, 1]) == 3" in council("show", "--format", format).out


@pytest.mark.parametrize("word", ["fixed", "withdrawn"])
def test_no_seats_word_closes_a_regression_until_its_reproducer_passes(council, repo, reviewer, judge, word):
    council.gate()
    reviewer.script({"earlier": word})

    repo.commit({"app.py": BROKEN + "\n", REPRODUCER["path"]: "def test_three():\n    pass\n"})
    still_broken = council.gate()
    repo.commit({"app.py": APP + "\n"})
    mended = council.gate()

    states = {concern["title"]: concern["state"] for concern in still_broken.json["concerns"]}
    assert (still_broken.code, states[FINDING["title"]]) == (FAIL, "blocking")
    assert mended.code == PASS
    assert roles(judge) == ["reproduce"]


def test_a_reproduced_concern_is_shown_to_the_adjudicator_and_outlasts_a_false_fix(
    council, repo, reviewer, judge
):
    reviewer.script({"findings": [FINDING | {"severity": "P1"}]}, {"earlier": "fixed"})
    judge.script({"reproducer": OF_NEW_CODE})
    repo.commit({"app.py": APP + "LIMIT = 1\n"})

    raised = council.gate()
    repo.commit({"app.py": APP + "LIMIT = 3\n"})
    falsely_fixed = council.gate()

    assert raised.concern["reproducer"]["outcome"] == "reproduced"
    assert roles(judge) == ["reproduce", "adjudicate"]
    assert "assert app.LIMIT == 2" in judge.prompts[1]
    assert (falsely_fixed.code, falsely_fixed.concern["state"]) == (FAIL, "blocking")


@pytest.mark.parametrize(
    ("step", "outcome"),
    [
        ({"reproducer": REPRODUCER | {"content": "def test_no():\n    assert False\n"}}, "not_reproduced"),
        ({"reproducer": REPRODUCER | {"path": "../test_three.py"}}, "not_reproduced"),
        ({}, None),
    ],
)
def test_a_test_that_shows_nothing_or_no_test_has_no_effect(council, judge, step, outcome):
    judge.script(step)

    result = council.gate()

    assert (result.code, result.concern["state"]) == (PASS, "advisory")
    assert (result.concern["reproducer"] or {}).get("outcome") == outcome


@pytest.mark.parametrize("step", [{"exit": 1}, {"marks": 1}, {"answer": {"reproducers": [{"id": "C-1"}]}}])
def test_a_dead_adjudicator_is_inconclusive_and_is_asked_again(council, judge, step):
    judge.script(step, {"reproducer": REPRODUCER})

    dead = council.gate()
    again = council.gate()

    assert (dead.code, dead.seat("judge", "reproduce")["state"]) == (INCONCLUSIVE, "dead")
    assert again.code == FAIL


def test_the_five_worst_concerns_of_models_are_asked_for(council, reviewer, judge):
    titles = [
        "leaks memory",
        "wrong rounding",
        "race on cache",
        "ignores timezone",
        "skips auth",
        "bad name",
        "typo",
    ]
    severities = ["P2", "P2", "P2", "P2", "P1", "P2", "P3"]
    reviewer.script(
        {"findings": [{"severity": s, "title": t} for s, t in zip(severities, titles, strict=True)]}
    )
    judge.script({})

    council.gate()
    council.gate()

    assert roles(judge) == ["reproduce", "adjudicate"]
    assert judge.prompts[0].count("\nCOUNCIL-CONCERN ") == 5
    assert "skips auth" in judge.prompts[0]
    assert "(P3)" not in judge.prompts[0]


@pytest.mark.parametrize(("ruling", "code"), [("fixed", PASS), ("upheld", FAIL)])
def test_a_reproducer_that_can_no_longer_run_goes_to_the_adjudicator(
    council, repo, reviewer, judge, ruling, code
):
    council.gate()
    reviewer.script({"earlier": "fixed"})
    judge.script({"ruling": PROOF | {"ruling": ruling}})
    repo.commit(
        {name: text.replace("total", "add") for name, text in (PROJECT_FILES | {"app.py": BROKEN}).items()}
    )

    result = council.gate()

    assert (result.code, result.concern["basis"]) == (code, "ruling")
    assert roles(judge) == ["reproduce", "adjudicate"]


@pytest.mark.parametrize(
    ("command", "ruling", "code"),
    [
        ("waive", "upheld", PASS),
        ("appeal", "dismissed", PASS),
        ("appeal", "upheld", FAIL),
        ("appeal", "fixed", FAIL),
    ],
)
def test_a_waiver_or_a_successful_appeal_retires_it(council, repo, reviewer, judge, command, ruling, code):
    id = council.gate().concern["id"]
    judge.script({"ruling": PROOF | {"ruling": ruling}})
    reviewer.script({"earlier": "fixed"})

    amended = council(command, id, "--reason", "It is meant.")
    repo.commit({"README.md": "Only two items count.\n"})
    next_round = council.gate()

    assert (amended.code, next_round.code) == (code, code)


def test_a_round_that_breaks_the_harness_does_not_shake_it_off(council, repo, reviewer, judge):
    id = council.gate().concern["id"]
    reviewer.script({"earlier": "fixed"})
    judge.script({"ruling": PROOF | {"ruling": "fixed"}})
    repo.commit({"run_tests.py": ""})
    council.gate()
    repo.commit({"run_tests.py": PROJECT_FILES["run_tests.py"] + "\n"})

    result = council.gate()

    assert result.code == FAIL
    assert [concern["id"] for concern in result.json["concerns"] if concern["state"] == "blocking"] == [id]


def test_a_gate_from_review_files_runs_no_code(council, judge, sandbox):
    for seat in ("reviewer", "tests"):
        council("review", "--seat", seat, "--output", sandbox / "reviews" / f"{seat}.json")

    result = council.gate("--reviews", sandbox / "reviews")

    assert result.code == PASS
    assert judge.calls == []
    assert "No reproducer was asked for or run: a gate with --reviews runs no code." in result.json["notes"]


def test_the_stop_hooks_brief_shows_the_reproducer(council):
    council.gate("--worktree")

    brief = council("hook", "stop", stdin=b"{}").json["reason"]

    assert (
        "tests/test_three.py. It failed with this change, and passes on the base.\n    import app\n" in brief
    )
    assert brief.count("def test_three():") == 1


def test_a_fix_that_is_undone_has_its_reproducer_run_again(council, repo, reviewer):
    council.gate()
    reviewer.script({"earlier": "fixed"})
    fix = repo.commit({"app.py": APP + "\n"})
    mended = council.gate()
    repo.git("revert", "--no-edit", fix)
    repo.commit({"notes.txt": "more\n"})

    undone = council.gate()

    assert mended.code == PASS
    assert (undone.code, undone.concern["basis"]) == (FAIL, "evidence")
    assert undone.concern["reproducer_state"]["diff_sha"] == undone.json["diff_sha"]
