"""What a fresh runner takes over from the summary comment."""

import pytest

from tests.support.codes import FAIL, INCONCLUSIVE, OK, PASS
from tests.support.council import BLOCKER, CHANGE, DISMISSAL

FOUND = {"findings": [BLOCKER]}
FIXED = {"app.py": "def total(items):\n    return sum(items[0:])\n"}


def test_a_fresh_review_does_not_erase_the_concern(jobs, failed):
    result = jobs.run("--fresh")

    assert (result.code, len(failed.calls)) == (FAIL, 2)


def test_a_new_head_with_the_same_diff_asks_nobody_and_still_fails(hub, jobs, failed):
    jobs.push({})

    result = jobs.run()

    assert (result.code, hub.states()) == (FAIL, ["pending", "failure"])
    assert len(failed.calls) == 1


def test_a_ruling_is_reused(council, jobs):
    council.seat("a", FOUND)
    judge = council.seat("judge", {"ruling": DISMISSAL})
    jobs.open(adjudicator="judge")

    first = jobs.run()
    second = jobs.run()

    assert (first.code, second.code) == (PASS, PASS)
    assert len(judge.calls) == 1


@pytest.mark.parametrize(
    ("step", "code", "state"), [({"earlier": "fixed"}, PASS, "fixed"), ({}, FAIL, "blocking")]
)
def test_a_concern_is_put_to_the_next_round(jobs, failed, step, code, state):
    failed.script(step)
    jobs.push(FIXED)

    result = jobs.run()
    rerun = jobs.run()

    assert (result.code, result.json["round"], result.concern["state"]) == (code, 2, state)
    assert f"COUNCIL-CONCERN {result.concern['id']}" in failed.prompts[-1]
    assert rerun.code == code


def test_a_fresh_runner_shows_the_seat_what_changed_since_the_concern_was_raised(jobs, failed):
    jobs.push(FIXED)

    jobs.run()

    assert "-    return sum(items[1:])" in failed.prompts[-1]


def test_an_advisory_outlasts_a_push_and_can_be_waived_by_comment(council, jobs):
    council.seat("a", {"findings": [BLOCKER | {"severity": "P2"}]}, {})
    jobs.open()
    id = jobs.run().concern["id"]
    jobs.push({"more.py": "x = 1\n"})

    carried = jobs.run()
    waived = jobs.comment(f"/council waive {id} known")

    assert (carried.code, carried.concern["id"], carried.concern["state"]) == (PASS, id, "advisory")
    assert (waived.code, waived.concern["state"]) == (PASS, "waived")


def test_only_a_seat_that_takes_intent_is_told_what_the_author_wrote(council, hub, jobs):
    told = council.seat("told", intent=True)
    blind = council.seat("blind")
    jobs.open()
    jobs.repo.commit({"more.py": "x = 1\n"}, "Add a constant")
    hub.push(jobs.repo, "feat")
    hub.pulls[46].description = "The first item is a header."
    claims = ["Skip the header", "The first item is a header.", "Add a constant"]

    jobs.run()

    assert [claim for claim in claims if claim in told.prompts[0]] == claims
    assert [claim for claim in claims if claim in blind.prompts[0]] == []


def test_a_diff_that_comes_back_brings_its_concern(jobs, failed):
    failed.script({"earlier": "fixed"})
    codes = []

    for files in (FIXED, {"more.py": "x = 1\n"}, {"app.py": CHANGE, "more.py": None}):
        jobs.push(files)
        codes.append(jobs.run().code)

    assert codes == [PASS, PASS, FAIL]


def test_a_seat_on_its_own_runner_answers_for_open_concerns(jobs, failed, sandbox):
    failed.script({"earlier": "fixed"})
    jobs.push(FIXED)
    review = ("review", "--seat", "a", "--output", sandbox / "reviews" / "a.json")

    reviewed = jobs.run(command=review, token="read-only-token")
    result = jobs.run("--reviews", sandbox / "reviews")

    assert (reviewed.code, result.code) == (OK, PASS)
    assert len(failed.calls) == 2


def test_without_post_the_lane_is_read_and_nothing_is_written(hub, jobs, failed):
    statuses = list(hub.statuses)
    summary = dict(jobs.summary)

    result = jobs.run(command=("gate",))

    assert (result.code, len(failed.calls)) == (FAIL, 1)
    assert (hub.statuses, jobs.summary) == (statuses, summary)


def test_without_post_a_lost_state_is_inconclusive_too(council, hub, jobs, failed):
    hub.delete(jobs.summary)
    jobs.work_from_checkout()

    gate = council.gate("--pr", 46)
    status = council.status("--pr", 46)

    assert (gate.code, status.code) == (INCONCLUSIVE, INCONCLUSIVE)


def test_without_post_a_lane_that_cannot_be_read_is_noted(hub, jobs, failed):
    hub.fail("comments", 403)

    result = jobs.run(command=("gate", "--format", "json"))

    assert result.code == PASS
    assert "could not be read" in result.json["notes"][-1]


def test_a_dry_run_takes_nothing_into_the_record(council, jobs, failed):
    records = sorted(council.root.rglob("council.db"))

    result = jobs.run(command=("gate", "--post", "--dry-run"))

    assert result.code == OK
    assert sorted(council.root.rglob("council.db")) == records


def test_the_search_of_earlier_commits_is_bounded(council, hub, jobs):
    council.seat("a")
    jobs.open()
    for _ in range(30):
        jobs.repo.commit({})
    hub.push(jobs.repo, "feat")

    result = jobs.run(command=("gate",))

    assert result.code == PASS
    assert len(hub.sent("statuses")) == 21


@pytest.mark.parametrize("fix", [FIXED, {"app.py": "assert is_header(FIRST_ROW)\n" + CHANGE}])
@pytest.mark.parametrize(("then", "code"), [({"app.py": CHANGE}, FAIL), ({}, PASS)])
def test_a_fresh_runner_knows_the_code_of_a_fixed_concern(jobs, failed, fix, then, code):
    failed.script({"earlier": "fixed"}, {})
    for files in (fix, {"more.py": "x = 1\n"}):
        jobs.push(files)
        jobs.run()
    jobs.push(then | {"more.py": "x = 2\n"})

    result = jobs.run()

    assert result.code == code


def test_a_fresh_runner_asks_no_model_after_a_rebase_that_moves_the_hunks(council, hub, jobs, repo):
    padding = "".join(f"LIMIT_{number} = {number}\n" for number in range(9))
    repo.commit({"limits.py": padding})
    seat = council.seat("a")
    jobs.open()
    jobs.push({"limits.py": padding + "LAST = 9\n"})
    before = jobs.run()
    jobs.push({"limits.py": "import os\n" + padding}, "main")
    repo.git("rebase", "main", "feat")
    hub.push(repo, "feat")

    after = jobs.run()

    assert (after.code, len(seat.calls)) == (PASS, 1)
    assert after.json["diff_sha"] != before.json["diff_sha"]
