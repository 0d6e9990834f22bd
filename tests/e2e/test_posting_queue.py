import pytest

from tests.support import github, github_jobs
from tests.support.council import BLOCKER

hub, jobs = github.hub, github_jobs.jobs


def enqueue(jobs):
    jobs.push({"other.py": "y = 2\n"}, "main")
    event = jobs.hub.queue(jobs.repo)
    return jobs.run(event=event).code, jobs.hub.states(event["merge_group"]["head_sha"])


def test_the_group_of_a_cleared_pull_request_asks_no_seat(council, jobs):
    seat = council.seat("a", {}, {"findings": [BLOCKER]})
    jobs.open()
    jobs.push({"app.py": "def total(items):\n    return sum(items[1:])\n", "new.py": "x = 1\n"})
    jobs.run()
    jobs.push({"new.py": "x = 1\n"}, "main")  # so that the group's diff is not the pull request's
    assert (enqueue(jobs), len(seat.calls)) == ((0, ["pending", "success"]), 1)


def test_the_group_of_a_failing_pull_request_fails(council, jobs):
    council.seat("a", {"findings": [BLOCKER]}, {})
    jobs.open()
    jobs.run()
    assert enqueue(jobs) == (1, ["pending", "failure"])


@pytest.mark.parametrize("doubt", ["strict_base", "policy", "diff", "status"])
def test_any_other_group_is_reviewed(council, hub, jobs, doubt):
    seat = council.seat("a", {}, {"findings": [BLOCKER]})
    jobs.open(strict_base=doubt == "strict_base")
    jobs.push({"more.py": "x = 1\n"})
    if doubt == "status":
        hub.statuses.append((hub.head(), {"state": "success", "context": "council/gate"}))
        seat.script({"findings": [BLOCKER]})
    else:
        assert jobs.run().code == 0
    if doubt == "policy":
        jobs.set_policy(instructions=["app.py"])
    if doubt == "diff":
        jobs.repo.git("branch", "-f", "main", "feat~")
    assert enqueue(jobs) == (1, ["pending", "failure"])


def test_a_concern_of_a_group_is_shown_on_its_pull_request_and_can_be_waived(council, jobs):
    council.seat("a", {}, {"findings": [BLOCKER]})
    jobs.open(strict_base=True)
    jobs.run()
    assert enqueue(jobs)[0] == 1
    id = jobs.text.partition("/council waive ")[2].split()[0]
    assert jobs.comment(f"/council waive {id} known").code == 0
    assert enqueue(jobs)[0] == 0


def test_a_cleared_group_asks_no_seat_without_post_either(council, hub, jobs):
    seat = council.seat("a", {}, {"findings": [BLOCKER]})
    jobs.open()
    jobs.push({"new.py": "x = 1\n"})
    jobs.run()
    jobs.push({"new.py": "x = 1\n"}, "main")
    result = jobs.run(event=hub.queue(jobs.repo), command=("gate",))
    assert (result.code, len(seat.calls), len(hub.statuses)) == (0, 1, 2)


@pytest.mark.parametrize(("command", "code"), [("gate", 1), ("waive {} known", 0)])
def test_a_groups_failure_is_not_answered_by_a_review_of_another_diff(council, hub, jobs, command, code):
    seat = council.seat("a", {"findings": [BLOCKER]}, {"earlier": "fixed"})
    jobs.open()
    jobs.push({"new.py": "x = 1\n"})
    jobs.push({"new.py": "x = 1\n"}, "main")  # so that the group's diff is not the pull request's
    group = hub.queue(jobs.repo)
    failed = jobs.run(event=group)
    assert jobs.comment(f"/council {command.format(failed.concern['id'])}").code == 0
    assert (failed.code, jobs.run(event=group).code) == (1, code)
    assert len(seat.calls) == 2 + code
