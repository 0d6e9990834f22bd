"""Lanes remember: nothing is waved through, nothing is re-rolled, and there is always a way to green."""

import pytest

from tests.support.codes import BAD_INPUT, FAIL, INCONCLUSIVE, PASS, STALE
from tests.support.council import BLOCKER, CHANGE, DISMISSAL, wait_until

pytestmark = pytest.mark.usefixtures("change")

FIX = "def total(items):\n    return sum(items, 0)\n"


@pytest.fixture
def failed(council):
    """Round 1 of `feat`, in which both seats raised the blocker. Returns its id."""
    for name in "ab":
        council.seat(name, {"findings": [BLOCKER]}, {})
    council.seat("judge")
    council.policy(adjudicator="judge")
    result = council.gate()
    assert result.code == FAIL, result
    return result.concern["id"]


def answer(council, a, b):
    for name, state in (("a", a), ("b", b)):
        council.seats[name].script({"dead": {"exit": 1}, "silent": {}}.get(state, {"earlier": state}))


@pytest.mark.parametrize(
    ("a", "b", "code", "state", "rulings"),
    [
        ("fixed", "fixed", PASS, "fixed", 0),
        ("fixed", "withdrawn", PASS, "fixed", 0),
        ("withdrawn", "withdrawn", PASS, "dismissed", 0),
        ("fixed", "open", FAIL, "blocking", 1),
        ("fixed", "silent", FAIL, "blocking", 1),
        ("fixed", "dead", INCONCLUSIVE, "disputed", 0),
        ("silent", "silent", FAIL, "blocking", 0),
        ("open", "open", FAIL, "blocking", 0),
        ("dead", "dead", FAIL, "blocking", 0),
    ],
)
def test_a_concern_closes_only_on_explicit_answers(council, repo, failed, a, b, code, state, rulings):
    repo.commit({"app.py": FIX})
    answer(council, a, b)
    result = council.gate()

    assert result.code == code, result
    assert result.json["round"] == 2
    assert (result.concern["id"], result.concern["state"]) == (failed, state)
    assert len(council.seats["judge"].calls) == rulings
    assert f"\nCOUNCIL-CONCERN {failed}\n" in council.seats["a"].prompts[-1]

    status = council.status()

    assert status.code == code


@pytest.mark.parametrize("fault", ["dead", "silent"])
def test_an_outage_cannot_fail_a_fixed_diff_for_good(council, repo, failed, fault):
    repo.commit({"app.py": FIX})
    answer(council, "fixed", fault)
    council.gate()
    answer(council, "fixed", "fixed")
    codes = [council.gate().code for _ in range(2)]

    assert codes == [PASS, PASS]
    assert [len(council.seats[name].calls) for name in "ab"] == [2, 3]


@pytest.mark.parametrize(
    "again",
    [["--fresh"], ["--lane", "other"], ["--seat", "c"], ["--range", "main..feat"], ["--adjudicator", "c"]],
)
def test_nobody_re_rolls_a_fail(council, failed, again):
    council.seat("c", {"ruling": DISMISSAL, "earlier": "fixed"})
    council.seats["judge"].script({"ruling": DISMISSAL})
    council.policy(panel=["a", "b"], adjudicator="judge")
    answer(council, "fixed", "fixed")
    result = council.gate(*again)

    assert result.code == FAIL
    assert result.concern["id"] == failed


def test_an_open_answer_and_an_upholding_both_stay_on_the_diff(council, repo, failed):
    repo.commit({"notes.txt": "not a fix\n"})
    answer(council, "fixed", "open")
    gated = council.gate()

    assert gated.concern["ruling"]["ruling"] == "upheld"

    answer(council, "fixed", "fixed")
    council.seats["judge"].script({"ruling": DISMISSAL})
    gated = council.gate("--fresh")

    assert gated.code == FAIL


def test_going_back_to_a_failed_diff_brings_its_concern_back(council, repo, failed):
    repo.commit({"app.py": FIX})
    answer(council, "fixed", "fixed")
    gated = council.gate()

    assert gated.code == PASS

    repo.git("reset", "--hard", "HEAD~1")
    result = council.gate("--fresh")

    assert result.code == FAIL
    assert result.concern["id"] == failed
    assert result.concern["change"] == "come_back"


def test_the_report_says_what_is_still_open_and_for_how_long(council, repo, failed):
    for number in (2, 3):
        repo.commit({"notes.txt": f"{number}\n"})
        answer(council, "open", "open")
        report = council("gate").out

    assert f"still open  {failed}" in report
    assert "open for 3 rounds" in report
    assert report.index("Since the last round") < report.index("Seats")


def test_a_concern_that_was_fixed_and_returns_keeps_its_id(council, repo, failed):
    repo.commit({"app.py": FIX})
    answer(council, "fixed", "fixed")
    fixed = council("gate")
    repo.commit({"app.py": CHANGE, "notes.txt": "5\n"})
    council.seats["a"].script({"findings": [BLOCKER]})
    returned = council("gate")

    assert f"fixed  {failed}" in fixed.out
    assert f"come back  {failed}" in returned.out


@pytest.mark.parametrize(
    ("move", "code"), [("rename", FAIL), ("amend and rename", FAIL), ("detach", FAIL), ("unrelated", PASS)]
)
def test_a_new_lane_inherits_from_its_own_commits(council, repo, failed, move, code):
    if move == "amend and rename":
        repo.git("commit", "--amend", "-m", "reworded")
    if move == "unrelated":
        repo.git("switch", "-c", "other", "main")
    else:
        repo.git(*(["switch", "--detach"] if move == "detach" else ["branch", "-m", "renamed"]))
    repo.commit({"notes.txt": "more\n"})
    gated = council.gate()

    assert gated.code == code


def test_what_another_panel_closes_is_closed_only_for_it(council, repo, failed):
    council.seat("lenient", {"earlier": "fixed"})
    council.policy(panel=["a", "b"], adjudicator="judge")
    repo.commit({"notes.txt": "not a fix\n"})
    gated = council.gate("--seat", "lenient")

    assert gated.code == PASS

    status = council.status()

    assert status.code == STALE

    gated = council.gate()

    assert gated.code == FAIL


def test_a_pass_does_not_outlive_a_concern_that_another_panel_raises(council):
    council.seat("a")
    council.seat("keen", {"findings": [BLOCKER]})
    council.policy(panel=["a"])
    gated = council.gate()
    status = council.status()

    assert (gated.code, status.code) == (PASS, PASS)

    gated = council.gate("--seat", "keen")

    assert gated.code == FAIL

    status = council.status()
    gated = council.gate()

    assert (status.code, gated.code) == (FAIL, FAIL)


def test_a_pass_without_a_lane_does_not_clear_a_lane_with_an_open_concern(council, repo, failed):
    repo.commit({"app.py": FIX})
    gated = council.gate("--range", "main..feat")

    assert gated.code == PASS

    status = council.status()

    assert status.code == STALE


@pytest.mark.parametrize("killed", [True, False])
def test_pushing_before_a_gate_has_ended_does_not_shake_off_a_finding(council, repo, killed):
    a = council.seat("a", {"findings": [BLOCKER]}, {})
    council.seat("b", {"hold": True}, {})
    council.policy()
    gate = council.start("gate")
    wait_until(lambda: council.seats["b"].calls and "a: reviewed" in council("show").err, gate)
    if killed:
        gate.kill()
        gate.wait()
    repo.commit({"notes.txt": "not a fix\n"})
    concern = council.gate().concern

    assert concern["state"] == "blocking"
    assert concern["id"] in a.prompts[1]

    repo.commit({"app.py": FIX})
    answer(council, "fixed", "fixed")
    gated = council.gate()
    status = council.status()

    assert [gated.code, status.code] == [PASS, PASS]


def test_a_late_finding_on_an_earlier_diff_takes_back_a_pass(council, repo):
    slow = council.seat("a", {"hold": True, "findings": [BLOCKER]}, {})
    council.policy()
    review = council.start("review", "--seat", "a", "--output", council.root / "a.json")
    wait_until(lambda: slow.calls, review)
    repo.commit({"notes.txt": "not a fix\n"})
    gated = council.gate()

    assert gated.code == PASS

    slow.release()
    council.finish(review)
    status = council.status()
    gated = council.gate()

    assert [status.code, gated.code] == [STALE, FAIL]


def test_going_back_to_a_lanes_old_name_forgets_nothing(council, repo):
    council.seat("a", {}, {"findings": [BLOCKER]}, {})
    council.policy()
    for name, code in (("feat", PASS), ("wip", FAIL), ("feat", FAIL)):
        repo.git("branch", "-m", name)
        repo.commit({"notes.txt": f"{name} {code}\n"})
        gated = council.gate()
        assert gated.code == code


def test_another_policys_block_on_neither_clears_nor_fails_this_one(council, sandbox):
    council.seat("a")
    keen = council.seat("keen", {"findings": [BLOCKER | {"severity": "P2"}]}, {"findings": [BLOCKER]})
    council.policy(panel=["a"])
    council.gate()
    for block_on, code, status_code in (("P2", FAIL, PASS), ("P0", PASS, STALE)):
        (sandbox / "other.toml").write_text(f'panel = ["keen"]\nblock_on = "{block_on}"\n')
        gated = council.gate("--config", sandbox / "other.toml", "--fresh")
        status = council.status()
        assert (gated.code, status.code) == (code, status_code)
    gated = council.gate()

    assert gated.code == FAIL
    assert len(keen.calls) == 2


def test_a_waiver_after_a_trial_run_answers_for_the_repositorys_policy(council):
    council.seat("a", {"findings": [BLOCKER]})
    council.seat("b", {"exit": 1})
    council.policy()
    id = council.gate().concern["id"]
    council.gate("--seat", "a")
    waived = council("waive", id, "--reason", "Accepted.")

    assert waived.code == INCONCLUSIVE

    status = council.status("--seat", "a")
    gated = council.gate("--seat", "a")

    assert [status.code, gated.code] == [STALE, PASS]


@pytest.mark.parametrize(("edited", "rulings"), [("notes.txt", 1), ("app.py", 2)])
def test_a_dismissal_carries_while_the_file_is_unchanged(council, repo, edited, rulings):
    council.seat("a", {"findings": [BLOCKER]})
    judge = council.seat("judge", {"ruling": DISMISSAL})
    council.policy(adjudicator="judge")
    first = council.gate()
    repo.commit({edited: CHANGE + "\nLIMIT = 1\n"})
    second = council.gate()

    assert second.code == PASS
    assert second.concern["id"] == first.concern["id"]
    assert len(judge.calls) == rulings


def test_a_concern_of_the_rules_is_fixed_when_they_no_longer_raise_it(council, repo):
    test = "def test_post(client):\n    assert client.post('/').status_code {}\n"
    repo.commit({"test_api.py": test.format("in (202, 500)")})
    gated = council.gate("--seat", "rules")

    assert gated.code == FAIL

    repo.commit({"test_api.py": test.format("== 202")})
    result = council.gate("--seat", "rules")

    assert result.code == PASS
    assert result.concern["state"] == "fixed"


def test_a_waiver_gives_a_new_verdict_and_asks_no_seat(council, failed):
    first_run = council.status().json["run"]
    waived = council("waive", failed.lower(), "--reason", "The first item is a header.", "--format", "json")
    status = council.status()
    shown = council("show", first_run)

    assert waived.code == PASS
    assert waived.concern["state"] == "waived"
    assert waived.concern["waiver"]["reason"] == "The first item is a header."
    assert status.code == PASS
    assert shown.out.split()[0] == "FAIL"
    assert len(council.seats["a"].calls) == 1


def test_a_waiver_lasts_for_the_lane(council, repo, failed):
    council("waive", failed, "--reason", "The first item is a header.")
    repo.commit({"notes.txt": "more\n"})
    council.seats["a"].script({"findings": [BLOCKER]})
    later = council("gate")

    assert later.code == PASS
    assert "The first item is a header." in later.out


@pytest.mark.parametrize("differs", [{"severity": "P0"}, {"quote": "def total(items):"}, {"quote": None}])
def test_a_waiver_does_not_cover_a_worse_or_different_finding(council, repo, failed, differs):
    council("waive", failed, "--reason", "Accepted.")
    repo.commit({"notes.txt": "more\n"})
    council.seats["a"].script({"findings": [BLOCKER | differs]})
    result = council.gate()

    assert result.code == FAIL
    assert [concern["state"] for concern in result.json["concerns"]] == ["blocking", "waived"]


def test_a_waiver_lifts_no_dead_seat(council):
    council.seat("a", {"findings": [BLOCKER]})
    council.seat("b", {"exit": 1})
    council.policy()
    id = council.gate().concern["id"]
    waived = council("waive", id, "--reason", "Accepted.")

    assert waived.code == INCONCLUSIVE


def test_a_waiver_clears_no_diff_that_has_moved(council, repo, failed):
    repo.commit({"notes.txt": "more\n"})
    waived = council("waive", failed, "--reason", "Accepted.")

    assert waived.code == STALE


def test_an_appeal_is_heard_once_a_round_and_a_dead_adjudicator_does_not_use_it_up(council, repo, failed):
    judge = council.seats["judge"].script({"exit": 1}, {}, {"ruling": DISMISSAL})
    plea = ("appeal", failed, "--reason", "Row one is a header.")
    codes = [council(*plea).code for _ in range(3)]

    assert codes == [FAIL, FAIL, BAD_INPUT]
    assert len(judge.calls) == 2
    assert "Row one is a header." in judge.prompts[-1]

    repo.commit({"notes.txt": "more\n"})
    answer(council, "open", "open")
    gated = council("gate")

    assert "council appeal" in gated.out

    result = council(*plea)
    status = council.status()
    gated = council.gate()

    assert [result.code, status.code, gated.code] == [PASS, PASS, PASS]


def test_a_waiver_needs_a_real_concern(council, failed):
    waived = council("waive", "C-0", "--reason", "x")

    assert "No verdict holds a concern C-0" in waived.err


def test_a_waiver_needs_a_reason(council, failed):
    waived = council("waive", failed, "--reason", " ")

    assert waived.code == BAD_INPUT


def test_a_concern_is_waived_only_once(council, failed):
    council("waive", failed, "--reason", "x")
    again = council("waive", failed, "--reason", "x")

    assert again.code == BAD_INPUT
    assert "is waived" in again.err


@pytest.mark.parametrize(("said", "code"), [("silent", FAIL), ("fixed", PASS)])
def test_a_run_with_no_lane_must_answer_for_what_was_carried_onto_its_diff(council, repo, failed, said, code):
    repo.commit({"app.py": FIX})
    gated = council.gate()

    assert gated.code == FAIL

    answer(council, said, said)
    gated = council.gate("--range", "main..feat")
    status = council.status("--range", "main..feat")

    assert (gated.code, status.code) == (code, code)


def test_a_panel_with_no_model_says_how_to_close_a_models_concern(council, repo):
    council.seat("a", {"findings": [BLOCKER]})
    council.policy(panel=["rules"])
    first = council("gate", "--seat", "a")
    repo.commit({"app.py": FIX})
    second = council("gate")

    assert second.code == FAIL
    assert "only a model seat can" not in first.out
    assert "only a model seat can" in second.out
