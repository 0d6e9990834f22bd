"""What a run publishes, and that no fault leaves a green on a diff that was not cleared."""

import os

import pytest

from tests.support import github, github_jobs
from tests.support.council import BLOCKER, CHANGE, wait_until

hub, jobs = github.hub, github_jobs.jobs

FOUND = {"findings": [BLOCKER]}


def retarget(jobs):
    """Gives #46 a new base, against which the same head has another diff."""
    jobs.repo.git("branch", "-f", "release", "main~")
    jobs.hub.push(jobs.repo, "release")
    jobs.hub.pulls[46].base = "release"


@pytest.mark.parametrize(
    ("step", "code", "word", "state"),
    [({}, 0, "PASS", "success"), (FOUND, 1, "FAIL", "failure"), ({"text": ""}, 3, "INCONCLUSIVE", "error")],
)
def test_the_status_and_the_summary_tell_the_verdict(council, hub, jobs, step, code, word, state):
    council.seat("a", step)
    jobs.open()
    result = jobs.run()
    assert (result.code, hub.states()) == (code, ["pending", state]), result
    sha = result.json["diff_sha"][:12]
    assert all(sha in status["description"] for status in hub.history())
    assert hub.history()[-1]["target_url"] == f"{hub.url}/example/shop/actions/runs/1/attempts/1"
    assert jobs.text.startswith(f"## {word} `{sha}`")


def test_one_summary_is_edited_and_a_concern_is_put_on_its_line_once(council, hub, jobs):
    council.seat(
        "a", {"findings": [BLOCKER, BLOCKER | {"title": "No test", "path": "test_app.py", "quote": None}]}
    )
    jobs.open()
    hub.page_size = 2
    for _ in range(3):
        hub.say("reader", "hello")
    jobs.run()
    jobs.push({"more.py": "x = 1\n"})
    jobs.run()
    assert "round 2" in jobs.text
    assert "/council waive C-" in jobs.text
    assert [(each["path"], each["line"]) for _, each in hub.line_comments] == [("app.py", 2)]


def test_refused_inline_comments_leave_the_verdict_and_the_summary(council, hub, jobs):
    council.seat("a", FOUND)
    jobs.open()
    hub.fail("pulls/create-review", 422, message="Line could not be resolved")
    assert (jobs.run().code, hub.states()[-1]) == (1, "failure")
    assert BLOCKER["detail"].split(",")[-1] in jobs.text


def test_a_read_only_token_claims_no_summary(council, jobs):
    council.seat("a", FOUND)
    jobs.open()
    [note] = jobs.run(token="read-only-token").json["notes"]
    assert note.startswith("No concern was put on its line.")


def test_an_override_is_advisory_and_writes_no_state(council, hub, jobs):
    council.seat("a", FOUND)
    council.seat("lenient")
    jobs.open(panel=["a"])
    assert jobs.run("--seat", "lenient").code == 0
    assert (hub.states(), hub.states(context="council/advisory")) == ([], ["pending", "success"])
    jobs.run()
    before = dict(jobs.summary)
    assert jobs.run("--seat", "lenient").code == 1
    assert (jobs.summary, len(hub.comments)) == (before, 2)


@pytest.mark.parametrize("operation", ["issues/create-comment", "repos/create-commit-status"])
def test_a_pass_that_cannot_be_published_is_inconclusive(council, hub, jobs, operation):
    council.seat("a")
    jobs.open()
    hub.fail(operation, 403, when=lambda body: body.get("state", "success") == "success")
    assert (jobs.run().code, hub.states()) == (3, ["pending", "error"])
    assert not any("## PASS" in comment["body"] for comment in hub.comments_by())
    hub.faults.clear()
    assert (jobs.run().code, hub.states()[-1]) == (0, "success")


def test_a_fork_is_inconclusive_until_a_maintainer_runs_it(council, hub, jobs):
    council.seat("a", {"text": "", "stderr": "401 Unauthorized: invalid API key", "exit": 1}, {})
    jobs.open(fork=True)
    result = jobs.run(token="read-only-token")
    assert (result.code, result.json["next_steps"][0]["command"], hub.statuses) == (3, "/council gate", [])
    assert (jobs.comment("/council gate").code, hub.states()) == (0, ["pending", "success"])


@pytest.mark.parametrize("operation", ["issues/list-comments", "repos/list-commit-statuses-for-ref"])
def test_a_lane_that_cannot_be_read_is_not_taken_for_an_empty_one(council, hub, jobs, operation):
    seat = council.seat("a")
    jobs.open()
    hub.fail(operation, 429, headers={"Retry-After": "3000"})
    assert (jobs.run().code, hub.states(), seat.calls) == (3, ["pending", "error"], [])


@pytest.mark.skipif(os.name == "nt", reason="terminate() cannot be caught there")
def test_a_cancelled_job_ends_in_error_and_keeps_what_was_found(council, hub, jobs):
    quick, slow = council.seat("quick", FOUND, {}), council.seat("slow", {"hold": True}, {})
    jobs.open()
    job = jobs.start()
    wait_until(lambda: b"quick reviewed" in job.stderr.readline().replace(b":", b""), job)
    wait_until(lambda: slow.calls, job)
    job.terminate()
    assert (council.finish(job).code, hub.states()[-1]) == (130, "error")
    assert (jobs.run().code, len(quick.calls)) == (1, 1)


@pytest.mark.parametrize("move", [lambda jobs: jobs.push({"more.py": "x = 1\n"}), retarget])
def test_a_diff_that_changes_just_before_publishing_is_stale(council, hub, jobs, move):
    council.seat("a")
    head = jobs.open()
    hub.before("issues/list-comments", lambda: hub.before("issues/list-comments", lambda: move(jobs)))
    assert (jobs.run().code, hub.states(head)) == (4, ["pending", "error"])


@pytest.mark.parametrize("move", [lambda jobs: jobs.push({"more.py": "x = 1\n"}), retarget])
def test_an_older_run_leaves_a_newer_ones_word_alone(council, hub, jobs, move):
    seat = council.seat("a", {"hold": True}, FOUND)
    jobs.open()
    older = jobs.start()
    wait_until(lambda: seat.calls, older)
    move(jobs)
    assert jobs.run().code == 1
    newer = dict(jobs.summary)
    seat.release()
    assert (council.finish(older).code, jobs.summary, hub.states()[-1]) == (4, newer, "failure")


def test_of_two_runs_on_one_diff_the_later_pass_does_not_erase_the_fail(council, hub, jobs):
    seat = council.seat("a", {"hold": True}, FOUND)
    jobs.open()
    lenient = jobs.start()
    wait_until(lambda: seat.calls, lenient)
    assert jobs.run().code == 1
    seat.release()
    assert (council.finish(lenient).code, "success" in hub.states(), len(seat.calls)) == (1, False, 2)


@pytest.mark.parametrize(("files", "state"), [({}, "failure"), ({"more.py": "x = 1\n"}, "success")])
def test_a_slow_fail_reaches_a_newer_head_only_if_the_diff_is_the_same(council, hub, jobs, files, state):
    seat = council.seat("a", FOUND | {"hold": True}, {})
    first = jobs.open()
    slow = jobs.start()
    wait_until(lambda: seat.calls, slow)
    jobs.push(files)
    assert jobs.run().code == 0
    seat.release()
    assert (council.finish(slow).code, hub.states(first)[-1], hub.states()[-1]) == (1, "failure", state)
    assert (BLOCKER["title"] in jobs.text, jobs.run().code) == ((False, 0) if files else (True, 1))
    assert len(seat.calls) == 2


def test_a_broken_policy_on_the_default_branch_is_reported_with_the_way_out(council, hub, jobs):
    council.seat("a")
    jobs.open()
    jobs.push({"council.toml": 'panel = ["rules"]\nbad = 1\n'}, "main")
    result = jobs.run()
    assert (result.code, hub.states(), "--config council.toml" in result.err) == (2, ["error"], True)


@pytest.mark.parametrize(("required", "context"), [(True, "council/gate"), (False, "council/advisory")])
def test_a_users_own_file_cannot_relax_the_required_check(council, hub, jobs, required, context):
    council.seat("a")
    jobs.open(panel=["a", "rules"])
    council.policy({"rules": {"required": required}})
    result = jobs.run()
    assert {status["context"] for _, status in hub.statuses} == {context}
    assert "Your own council.toml, not the repository's, defines rules." in result.json["notes"]


@pytest.mark.parametrize(("posted", "code"), [({}, 0), (FOUND, 1)])
def test_status_heeds_what_another_machine_has_posted(council, hub, jobs, posted, code):
    council.seat("a", {}, posted)
    jobs.open()
    here = hub.env("actions-token", hub.pull_event()) | {"COUNCIL_TRUST": "1"}
    assert council.gate("--pr", 46, env=here).code == 0
    assert jobs.run().code == code
    assert council.status("--pr", 46, env=here).code == code
    elsewhere = jobs.run(command=("status",))
    assert (elsewhere.code, "Another machine has gated this diff" in elsewhere.out) == (4, True)


def test_a_new_base_loses_the_old_green_even_if_the_gate_cannot_start(council, hub, jobs):
    council.seat("a")
    jobs.open()
    assert jobs.run().code == 0
    retarget(jobs)
    jobs.push({"council.toml": "panel = ["}, "main")
    assert (jobs.run(event=hub.pull_event(action="edited")).code, hub.states()[-1]) == (2, "error")


def test_a_comment_that_displaces_the_job_for_a_new_base_leaves_no_green(council, hub, jobs):
    seat = council.seat("a")
    jobs.open()
    jobs.run()
    assert (jobs.comment("/council gate", by="stranger").code, hub.states()[-1]) == (0, "success")
    retarget(jobs)
    assert (jobs.comment("/council gate", by="stranger").code, hub.states()[-1]) == (0, "error")
    assert len(seat.calls) == 1


def test_a_head_is_not_green_while_another_pull_request_on_it_fails(council, hub, jobs):
    council.seat("a", {"findings": [BLOCKER | {"if": "+panel"}]})
    jobs.open()
    jobs.repo.git("branch", "release", "main~")
    hub.push(jobs.repo, "release")
    hub.open_pull(jobs.repo, "feat", number=47, base="release")
    assert jobs.run(event=hub.pull_event(47)).code == 1
    assert (jobs.run().code, "success" in hub.states()) == (3, False)
    hub.pulls[47].state = "closed"
    assert (jobs.run().code, hub.states()[-1]) == (0, "success")


def test_a_models_words_stay_words(council, hub, jobs):
    hostile = (
        "@maintainer ![x](http://example.invalid/x.png) <!-- council:summary AAAA -->\n::error::x ##[error]y"
    )
    council.seat("a", {"findings": [BLOCKER | {"title": hostile, "detail": hostile}]})
    jobs.open()
    assert jobs.run().code == 1
    for body in (jobs.text, hub.line_comments[0][1]["body"].partition("\n")[2]):
        assert [each for each in ("@maintainer", "![x]", "<!--", "\n::", "##[") if each in body] == []
    assert jobs.run().seat("a")["reused"]


def test_a_huge_verdict_fits_and_is_remembered(council, hub, jobs):
    findings = [
        BLOCKER
        | {"title": f"defect {n}", "detail": os.urandom(1500).hex(), "line": 2 + n, "quote": f"x{n} = {n}"}
        for n in range(1, 41)
    ]
    council.seat("a", {"findings": findings}, {})
    jobs.open()
    jobs.push({"app.py": CHANGE + "".join(f"x{n} = {n}\n" for n in range(1, 41))})
    ids = {concern["id"] for concern in jobs.run().json["concerns"]}
    assert (len(ids), all(id in jobs.text for id in ids), len(hub.line_comments)) == (40, True, 30)
    assert {concern["id"] for concern in jobs.run().json["concerns"] if concern["state"] == "blocking"} == ids


def test_posting_from_a_checkout_carries_a_local_waiver(council, hub, jobs):
    council.seat("a", FOUND)
    jobs.open()
    council.env |= hub.env("maintainer-token") | {"COUNCIL_TRUST": "1"}
    concern = council.gate("--pr", 46, "--post").concern
    assert council("waive", concern["id"], "--reason", "known").code == 0
    assert (council.gate("--pr", 46, "--post").code, jobs.run().code) == (0, 0)
    assert len(hub.comments) == 1
