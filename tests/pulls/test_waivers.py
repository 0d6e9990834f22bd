"""Waivers on a pull request: taking one back, and the policy that takes them only from comments."""

from pathlib import Path

import pytest

from council.app.amend import waive
from tests.support.codes import FAIL, PASS, STALE
from tests.support.council import CHANGE, HONEST


@pytest.fixture
def fail_under(council, jobs):
    """Opens #46 under a rule for waivers, and gives the id of the concern that fails it."""

    def open_and_gate(rule):
        council.seat("a", HONEST)
        jobs.open(waivers=rule)
        return jobs.run().concern["id"]

    return open_and_gate


@pytest.fixture
def waive_at_terminal(council, jobs, monkeypatch):
    """Gates in the author's checkout, and has a person there waive the concern. Gives the verdict."""

    def gate_and_waive(*flags):
        jobs.work_from_checkout()
        id = council.gate(*flags).concern["id"]
        with monkeypatch.context() as patch:
            for name, value in council.env.items():
                patch.setenv(name, value)
            return waive(Path(council.cwd), id, "Meant.", confirm=lambda concern, user: True)

    return gate_and_waive


@pytest.mark.parametrize("rule", ["anyone", "terminal", "pull_request"])
def test_a_writers_comment_waives_under_every_rule(jobs, fail_under, rule):
    id = fail_under(rule)
    jobs.comment(f"/council waive {id} Meant.")
    jobs.push({"more.py": "x = 1\n"})

    result = jobs.run()

    assert result.code == PASS


def test_the_reports_placeholder_is_no_reason_in_a_comment(jobs, fail_under):
    id = fail_under("anyone")

    result = jobs.comment(f"/council waive {id} why it may merge")

    assert result.code == FAIL
    assert "is only the placeholder" in jobs.text


@pytest.mark.parametrize(("by", "colour"), [("maintainer", "red"), ("reader", "green")])
def test_a_writer_can_take_a_waiver_back(hub, jobs, fail_under, by, colour):
    id = fail_under("anyone")
    jobs.comment(f"/council waive {id} Meant.")

    jobs.comment(f"/council unwaive {id}", by=by)
    at_once = hub.colour()
    jobs.run()

    assert (at_once, hub.colour()) == (colour, colour)


def test_a_waiver_and_its_taking_back_act_in_order_in_one_run(hub, jobs, fail_under):
    id = fail_under("anyone")
    hub.say("maintainer", f"/council waive {id} Meant.")

    result = jobs.comment(f"/council unwaive {id}")

    assert result.code == FAIL


def test_an_old_unwaive_does_not_undo_a_new_waiver(jobs, fail_under):
    id = fail_under("anyone")
    for command in (f"waive {id} Meant.", f"unwaive {id}", f"waive {id} Meant after all."):
        jobs.comment(f"/council {command}")

    result = jobs.run()

    assert result.code == PASS


@pytest.mark.parametrize("subject", [(), ("--pr", 46)])
@pytest.mark.parametrize(
    ("rule", "code", "colour"), [("pull_request", FAIL, "red"), ("terminal", PASS, "green")]
)
def test_whether_a_waiver_at_a_terminal_clears_the_pull_request(
    council, hub, jobs, waive_at_terminal, subject, rule, code, colour
):
    council.seat("a", HONEST)
    jobs.open(waivers=rule)
    waive_at_terminal(*subject)

    status = council.status("--pr", 46)
    posted = council.gate("--pr", 46, "--post")

    assert (status.code, posted.code, hub.colour()) == (code, code, colour)


@pytest.mark.parametrize("subject", [(), ("--pr", 46)])
def test_a_waiver_at_a_terminal_still_lets_a_push_through(
    council, repo, fail_under, waive_at_terminal, subject
):
    fail_under("pull_request")
    waive_at_terminal(*subject)
    council.gate("--pr", 46, "--post")
    head = repo.commit({"app.py": CHANGE + "x = 1\n"})
    update = f"refs/heads/feat {head} refs/heads/feat {repo.git('rev-parse', 'main')}\n"

    result = council("hook", "pre-push", "origin", stdin=update.encode())

    assert result.code == PASS, result


def test_a_waiver_that_does_not_clear_says_what_would(fail_under, waive_at_terminal):
    fail_under("pull_request")

    verdict = waive_at_terminal("--pr", 46)

    assert verdict.verdict == "FAIL"
    assert verdict.next_steps[-1].command.startswith("/council waive ")


def test_a_waiver_that_the_pull_request_ignores_can_be_taken_back(council, fail_under, waive_at_terminal):
    fail_under("pull_request")
    [concern] = waive_at_terminal("--pr", 46).concerns

    council("unwaive", concern.id)
    branch = council.gate()

    assert branch.code == FAIL


def test_a_verdict_file_cannot_bring_a_local_waiver_in(council, sandbox, fail_under, waive_at_terminal):
    fail_under("pull_request")
    waive_at_terminal()
    on_branch = council.status("--output", sandbox / "verdict.json")

    on_pull = council.status("--pr", 46, "--from-file", sandbox / "verdict.json")

    assert (on_branch.code, on_pull.code) == (PASS, STALE)


def test_a_local_waiver_that_was_posted_is_taken_back_by_comment(
    council, hub, jobs, fail_under, waive_at_terminal
):
    id = fail_under("terminal")
    waive_at_terminal("--pr", 46)
    council.gate("--pr", 46, "--post")
    jobs.comment(f"/council unwaive {id}")

    result = council.gate("--pr", 46, "--post")

    assert (result.code, hub.colour()) == (FAIL, "red")


def test_a_local_waiver_outlasts_a_run_in_ci_that_never_saw_it(council, jobs, fail_under, waive_at_terminal):
    fail_under("terminal")
    waive_at_terminal("--pr", 46)
    jobs.push({"more.py": "x = 1\n"})
    in_ci = jobs.run()

    here = council.gate("--pr", 46)

    assert (in_ci.code, here.code) == (FAIL, PASS)
