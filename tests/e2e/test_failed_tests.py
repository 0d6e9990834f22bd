"""A failing test is cleared only by passing."""

import pytest

from tests.support.codes import FAIL, PASS
from tests.support.council import CHANGE, DISMISSAL
from tests.support.projects import APP, PROJECT_FILES, TEST_APP, seat_settings

SOUND = APP + "\nLIMIT = 1\n"
TESTS = "tests/test_app.py"
OTHER = {"tests/test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"}
SKIPPED = TEST_APP.replace("assert", "raise NotImplementedError('later')\n    assert")
DODGES = {
    "its file is deleted": {TESTS: None},
    "it is deleted": {TESTS: "from app import total\n"},
    "it is skipped": {TESTS: SKIPPED},
    "it is named as no test": {TESTS: TEST_APP.replace("test_total", "old_total")},
    "another takes its place": {TESTS: "import app\n\ndef test_empty():\n    assert app.total([]) == 0\n"},
    "the runner leaves it out": {
        "run_tests.py": PROJECT_FILES["run_tests.py"].replace('"test_")]', '"test_o")]')
    },
}


@pytest.fixture(autouse=True)
def project(repo):
    repo.commit(PROJECT_FILES | OTHER)
    repo.branch("feat")


def fail(council, repo, files=None, **policy):
    council.policy({"tests": seat_settings()}, **policy)
    repo.commit(files or {"app.py": CHANGE})
    result = council.gate()
    assert result.code == FAIL
    return result.json["concerns"][0]["id"]


def concern(result, id):
    return next(each for each in result.json["concerns"] if each["id"] == id)


@pytest.mark.parametrize("dodge", DODGES)
def test_it_stays_open_and_says_that_it_no_longer_runs(council, repo, dodge):
    id = fail(council, repo)
    repo.commit(DODGES[dodge])

    result = council.gate()

    assert (result.code, concern(result, id)["state"]) == (FAIL, "blocking")
    assert concern(result, id)["title"] == "tests.test_app::test_total failed, and no longer runs"


@pytest.mark.parametrize(
    "tests",
    [
        {},
        {TESTS: TEST_APP.replace("test_total", "test_sum")},
        {TESTS: None, "tests/test_sums.py": TEST_APP.replace("test_total", "test_sum").replace(", ", ",")},
        {TESTS: TEST_APP.replace("== 3", "== 1 + 2")},
    ],
    ids=["as it was", "renamed", "moved", "edited"],
)
def test_passing_clears_it(council, repo, tests):
    id = fail(council, repo)
    repo.commit({"app.py": SOUND} | tests)

    result, again = council.gate(), council.gate()

    assert (result.code, concern(result, id)["state"]) == (PASS, "fixed")
    assert (again.code, again.seat("tests")["reused"]) == (PASS, True)


@pytest.mark.parametrize(("ruling", "code"), [("dismissed", PASS), ("upheld", FAIL)])
def test_the_adjudicator_rules_on_its_removal(council, repo, ruling, code):
    judge = council.seat("judge", {"ruling": DISMISSAL | {"ruling": ruling}})
    fail(council, repo, adjudicator="judge")
    repo.commit({TESTS: None})

    result, again = council.gate(), council.gate()

    assert (result.code, again.code) == (code, code)
    [prompt] = judge.prompts
    assert "no longer runs" in prompt


def test_its_removal_can_be_waived(council, repo):
    id = fail(council, repo)
    repo.commit({TESTS: None})
    council.gate()

    waived = council("waive", id, "--reason", "It checked what we no longer promise.")
    repo.commit({"notes.txt": "more\n"})

    assert (waived.code, council.gate().code) == (PASS, PASS)


def test_a_run_of_the_same_trees_that_knew_nothing_of_it_is_not_reused(council, repo):
    council.policy({"tests": seat_settings()})
    repo.commit({"app.py": CHANGE, TESTS: None})
    assert council.gate().code == PASS
    fail(council, repo, {TESTS: TEST_APP})
    repo.commit({TESTS: None})

    result = council.gate()

    assert (result.code, result.seat("tests")["reused"]) == (FAIL, False)


def test_deleting_it_on_a_fresh_branch_shakes_nothing_off(council, repo):
    id = fail(council, repo)
    repo.git("switch", "-q", "-c", "other", "main")
    repo.commit({"app.py": CHANGE, TESTS: None})

    result = council.gate()

    assert (result.code, result.concern["id"]) == (FAIL, id)


def test_a_twin_with_the_same_code_does_not_stand_for_it(council, repo):
    twin = "LIMIT = {}\n\ndef test_limit():\n    assert LIMIT == 1\n"
    fail(council, repo, {"tests/test_a.py": twin.format(1), "tests/test_b.py": twin.format(2)})
    repo.commit({"tests/test_b.py": None})

    assert council.gate().code == FAIL


@pytest.mark.parametrize(("left", "code"), [(30, PASS), (29, FAIL)])
def test_many_failures_must_all_pass(council, repo, left, code):
    tests = [
        f"def test_{number:02}():\n    assert total([{number}, 0]) == {number}\n" for number in range(1, 31)
    ]
    fail(council, repo, {"app.py": CHANGE, TESTS: "from app import total\n" + "".join(tests)})
    repo.commit({"app.py": SOUND, TESTS: "from app import total\n" + "".join(tests[:left])})

    assert council.gate().code == code


@pytest.mark.parametrize(
    ("then", "code"),
    [({"app.py": APP + "mean = None\n"}, PASS), ({TESTS: f"{TEST_APP}\n"}, FAIL)],
    ids=["it loads", "the test that needed it goes"],
)
def test_a_file_that_could_not_be_loaded_must_keep_its_tests(council, repo, then, code):
    needs_more = f"from app import mean\n{TEST_APP}\ndef test_mean():\n    assert mean is None\n"
    fail(council, repo, {TESTS: needs_more})
    repo.commit(then)

    assert council.gate().code == code


class TestWhenOnlyAnExcludedFileIsLeft:
    @pytest.mark.parametrize(("undo", "code"), [({"app.py": APP}, PASS), ({"deps.lock": "broken\n"}, FAIL)])
    def test_the_tests_run_all_the_same(self, council, repo, undo, code):
        reviewer = council.seat("reviewer")
        repo.git("switch", "-q", "main")
        repo.commit(
            {"tests/test_lock.py": "def test_lock():\n    assert 'pin' in open('deps.lock').read()\n"}
        )
        repo.commit({"deps.lock": "pin 1\n"})
        repo.git("rebase", "-q", "main", "feat")
        broken = {"app.py": CHANGE, "deps.lock": "pin 2\n"} if code == PASS else {"app.py": SOUND} | undo
        fail(council, repo, broken, exclude=["*.lock"])
        repo.commit({"app.py": APP})

        result = council.gate()

        assert (result.code, len(reviewer.calls)) == (code, 1)
        assert result.json["evidence"][0]["passed"]

    @pytest.mark.parametrize(("ruling", "code"), [("dismissed", PASS), ("upheld", FAIL)])
    def test_a_test_that_has_gone_is_ruled_on(self, council, repo, ruling, code):
        council.seat("judge", {"ruling": DISMISSAL | {"ruling": ruling, "quote": "return sum(items)"}})
        new = {"tests/test_new.py": "def test_new():\n    assert False\n", "deps.lock": "pin 2\n"}
        fail(council, repo, new, exclude=["*.lock"], adjudicator="judge")
        repo.commit({"tests/test_new.py": None})

        result = council.gate()

        assert (result.code, result.concern["basis"]) == (code, "ruling")


class TestATestThatFailsOnTheBaseToo:
    @pytest.fixture(autouse=True)
    def old_failure(self, council, repo):
        repo.git("switch", "-q", "main")
        repo.commit({TESTS: TEST_APP.replace("== 3", "== 4")})
        repo.git("rebase", "-q", "main", "feat")
        council.policy({"tests": seat_settings()})

    def test_is_counted_in_the_last_line(self, council, repo):
        repo.commit({"app.py": SOUND})

        result = council("gate")

        assert result.code == PASS
        assert "1 test failing on the base too" in result.out.splitlines()[-1]

    def test_is_the_changes_while_it_fails_in_a_new_way(self, council, repo):
        id = fail(council, repo, {"app.py": APP.replace("sum", "add")})
        repo.commit({"app.py": SOUND})

        result = council.gate()

        assert (result.code, concern(result, id)["state"]) == (PASS, "fixed")


@pytest.mark.parametrize("skips", ["the test", "the file"])
@pytest.mark.parametrize(("source", "code"), [("import missing\n" + APP, FAIL), (SOUND, PASS)])
def test_unchanged_tests_that_the_change_makes_skip_are_a_blocker(council, repo, skips, source, code):
    guard = "try:\n    import app\nexcept ImportError:\n    raise NotImplementedError('no app')\n"
    test = f"{guard}\ndef test_it():\n    assert app\n"
    if skips == "the test":
        test = "def test_it():\n" + "".join(f"    {line}\n" for line in guard.splitlines())
    repo.git("switch", "-q", "main")
    repo.commit({TESTS: test})
    repo.git("rebase", "-q", "main", "feat")
    council.policy({"tests": seat_settings()})
    repo.commit({"app.py": source})

    result = council.gate()

    titles = [f"The runner now skips 1 test in {TESTS} that ran on the base"]
    assert (result.code, [each["title"] for each in result.json["concerns"]]) == (code, titles * code)
