"""What a fresh runner takes from the summary comment, and what it does not believe."""

import pytest
from msgspec import structs

from council.gate.posting.state import pack, revise, unpack
from council.gate.posting.thread import marker
from tests.support import github, github_jobs
from tests.support.council import BLOCKER, CHANGE, DISMISSAL

hub, jobs = github.hub, github_jobs.jobs

FIXED = "def total(items):\n    return sum(items[0:])\n"


@pytest.fixture
def seat(council, jobs):
    """It has failed #46, and from now on finds nothing."""
    seat = council.seat("a", {"findings": [BLOCKER]}, {})
    jobs.open()
    assert jobs.run().code == 1
    return seat


def forged(body, change):
    state = unpack(body.split()[2])
    return marker(pack(structs.replace(state, lane=revise(state.lane, change))))


def test_a_rerun_asks_nobody_and_still_fails(hub, jobs, seat):
    assert (jobs.run().code, len(seat.calls)) == (1, 1)
    assert (jobs.run("--fresh").code, len(seat.calls)) == (1, 2)
    jobs.push({})
    assert (jobs.run().code, len(seat.calls), hub.states()) == (1, 2, ["pending", "failure"])


def test_a_ruling_is_reused(council, jobs):
    council.seat("a", {"findings": [BLOCKER]})
    judge = council.seat("judge", {"ruling": DISMISSAL})
    jobs.open(adjudicator="judge")
    assert (jobs.run().code, jobs.run().code, len(judge.calls)) == (0, 0, 1)


@pytest.mark.parametrize(("step", "code", "state"), [({"earlier": "fixed"}, 0, "fixed"), ({}, 1, "blocking")])
def test_a_concern_is_put_to_the_next_round(jobs, seat, step, code, state):
    seat.script(step)
    jobs.push({"app.py": FIXED})
    result = jobs.run()
    assert (result.code, result.json["round"], result.concern["state"]) == (code, 2, state)
    assert f"COUNCIL-CONCERN {result.concern['id']}" in seat.prompts[-1]
    assert jobs.run().code == code


def test_a_diff_that_comes_back_brings_its_concern(jobs, seat):
    seat.script({"earlier": "fixed"})
    for files in ({"app.py": FIXED}, {"more.py": "x = 1\n"}):
        jobs.push(files)
        assert jobs.run().code == 0
    jobs.push({"app.py": CHANGE, "more.py": None})
    assert jobs.run().code == 1


@pytest.mark.parametrize("damage", ["deleted", "garbled", "emptied"])
def test_a_lost_state_is_inconclusive_until_a_writer_says_go_on(hub, jobs, seat, damage):
    earlier = hub.comment_event(hub.say("maintainer", "/council gate"))
    jobs.run(event=earlier)
    if damage == "deleted":
        hub.delete(jobs.summary)
    else:
        emptied = forged(jobs.summary["body"], lambda concern: None)
        hub.edit(jobs.summary, emptied if damage == "emptied" else marker("AAAA"))
    assert jobs.run(event=earlier).out == ""
    assert (jobs.run().code, jobs.run().code) == (3, 3)
    assert "/council gate" in jobs.text
    assert jobs.comment("/council gate", by="reader").out == ""
    assert "success" not in hub.states()
    assert (jobs.comment("/council gate").code, jobs.run().code) == (0, 0)


def test_an_edited_state_keeps_its_concerns_and_loses_its_reviews_and_waivers(hub, jobs, seat):
    jobs.comment(f"/council waive {jobs.run().concern['id']} known")
    hub.edit(jobs.summary, forged(jobs.summary["body"], lambda concern: concern))
    jobs.push({})
    result = jobs.run()
    assert (result.code, result.concern["waiver"], len(seat.calls)) == (1, None, 2)


def test_putting_back_an_earlier_passing_summary_clears_nothing(council, hub, jobs):
    council.seat("a", {}, {"findings": [BLOCKER]})
    jobs.open()
    assert jobs.run().code == 0
    passing = jobs.summary["body"]
    assert jobs.run("--fresh").code == 1
    hub.edit(jobs.summary, passing)
    assert jobs.run().code == 3


@pytest.mark.parametrize("who", ["stranger", "maintainer"])
def test_a_pasted_summary_clears_nothing(hub, jobs, seat, who):
    body = forged(jobs.summary["body"], lambda concern: None)
    pasted = hub.say(who, body)
    if who == "stranger":
        hub.comments.reverse()  # even if it came first
    assert (jobs.run().code, pasted["body"]) == (1, body)


def test_a_fail_whose_comment_was_never_written_is_not_rolled_again(council, hub, jobs):
    council.seat("a", {"findings": [BLOCKER]}, {})
    jobs.open()
    hub.fail("issues/create-comment", 403, times=1)
    assert (jobs.run().code, jobs.run().code) == (1, 3)


def test_a_fail_that_met_an_outage_is_reported_and_not_rolled_again(council, hub, jobs):
    council.seat("a", {"findings": [BLOCKER]}, {})
    jobs.open()
    hub.fail("issues/list-comments", 403, times=1, when=lambda _: council.seats["a"].calls)
    assert (jobs.run().code, hub.states()[-1], jobs.run().code) == (1, "failure", 3)


def test_a_new_pull_request_for_a_failed_diff_is_not_rolled_again(hub, jobs, seat):
    hub.pulls[46].state = "closed"
    hub.open_pull(jobs.repo, "feat", number=47)
    assert jobs.run(event=hub.pull_event(47)).code == 3


def test_a_seat_on_its_own_runner_answers_for_open_concerns(jobs, seat, sandbox):
    seat.script({"earlier": "fixed"})
    jobs.push({"app.py": FIXED})
    review = ("review", "--seat", "a", "--output", sandbox / "reviews" / "a.json")
    assert jobs.run(command=review, token="read-only-token").code == 0
    assert (jobs.run("--reviews", sandbox / "reviews").code, len(seat.calls)) == (0, 2)
