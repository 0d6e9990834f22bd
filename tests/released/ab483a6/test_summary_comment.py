"""A fresh runner takes over the lane from a released summary comment."""

import json

import pytest

from tests.released.ab483a6 import history
from tests.released.ab483a6.history import FIXTURES, OPEN, TAKEN_BACK, WAIVED, asked_about, waivers
from tests.released.history import states
from tests.support import github, github_jobs
from tests.support.codes import FAIL, INCONCLUSIVE, PASS

hub, jobs = github.hub, github_jobs.jobs


@pytest.fixture(autouse=True)
def seat(council, repo, hub, jobs):
    """Open the pull request with all that the release posted on it, and push a third round."""
    seat = council.seat("a")
    jobs.set_policy()
    hub.open_pull(repo, "feat")

    posted = json.loads((FIXTURES / "pull.json").read_text(encoding="utf-8"))
    hub.comments = [(46, comment) for comment in posted["comments"]]
    hub.line_comments = [(46, comment) for comment in posted["line_comments"]]
    hub.statuses = [(status.pop("sha"), status) for status in posted["statuses"]]
    hub.resolved = set(posted["resolved"])
    for _ in range(30):  # each moves the clock on, and so past the ids and times of the fixture
        hub.env(event=hub.pull_event())

    jobs.push(history.ROUND_THREE)
    return seat


def test_the_next_round_asks_about_the_open_concern_and_the_unwaived_one(jobs, seat):
    result = jobs.run()

    assert asked_about(seat) == {OPEN, TAKEN_BACK}
    assert (result.code, result.json["round"]) == (FAIL, 3)
    assert states(result) == {OPEN: "blocking", TAKEN_BACK: "blocking", WAIVED: "waived"}


def test_the_next_round_honours_the_waiver(hub, jobs, seat):
    seat.script({"earlier": "fixed"})

    result = jobs.run()

    assert result.code == PASS
    assert states(result) == {OPEN: "fixed", TAKEN_BACK: "fixed", WAIVED: "waived"}
    assert waivers(result) == {WAIVED: ("maintainer", "The log is private until the next release.")}
    assert hub.states() == ["pending", "success"]


def test_the_state_alone_holds_the_waiver_and_the_taking_back(hub, jobs):
    for command in hub.comments_by("maintainer"):
        hub.delete(command)

    result = jobs.run()

    assert states(result) == {OPEN: "blocking", TAKEN_BACK: "blocking", WAIVED: "waived"}


def test_deleting_the_unwaive_does_not_bring_the_waiver_back(hub, jobs):
    hub.delete(hub.comments_by("maintainer")[-1])

    result = jobs.run()

    assert states(result)[TAKEN_BACK] == "blocking"


def test_a_new_comment_waives_the_unwaived_concern_again(jobs):
    jobs.run()

    result = jobs.comment(f"/council waive {TAKEN_BACK} Meant after all.")

    assert waivers(result)[TAKEN_BACK] == ("maintainer", "Meant after all.")


def test_the_next_round_edits_the_same_comment(jobs):
    comment_id = jobs.summary["id"]

    jobs.run()

    assert jobs.summary["id"] == comment_id
    assert "round 3" in jobs.text


def test_the_statuses_show_that_a_deleted_summary_held_concerns(hub, jobs):
    hub.delete(jobs.summary)

    result = jobs.run()

    assert result.code == INCONCLUSIVE
