"""A tests seat on a pull request, whose job has no checkout."""

import pytest

from tests.support.codes import FAIL, INCONCLUSIVE, PASS
from tests.support.projects import PROJECT_FILES, provide_bubblewrap, seat_settings


@pytest.mark.parametrize(("fork", "code", "reason"), [(True, INCONCLUSIVE, "refused"), (False, FAIL, None)])
def test_a_forks_tests_are_not_run_without_a_sandbox(jobs, repo, fork, code, reason):
    repo.commit(PROJECT_FILES)
    jobs.open(fork=fork, tables={"tests": seat_settings()})

    result = jobs.run()

    assert (result.code, result.seat("tests")["reason"]) == (code, reason)


def test_a_forks_tests_run_in_the_sandbox_of_one_job_and_block_in_another(jobs, repo, sandbox):
    provide_bubblewrap()
    repo.commit(PROJECT_FILES)
    jobs.open(fork=True, tables={"tests": seat_settings("bubblewrap")})
    review = ("review", "--seat", "tests", "--output", sandbox / "reviews" / "tests.json")

    jobs.run(command=review, token="read-only-token")
    result = jobs.run("--reviews", sandbox / "reviews")

    assert (result.code, result.concern["basis"]) == (FAIL, "evidence")
    assert "1 failed" in jobs.text


@pytest.mark.parametrize(("expected", "code"), [(3, PASS), (4, FAIL)])
def test_a_merge_group_on_a_new_base_runs_the_tests_and_asks_no_model(council, jobs, repo, expected, code):
    repo.commit(PROJECT_FILES | {"limit.py": "LIMIT = 3\n"})
    seat = council.seat("a")
    jobs.set_policy(tables={"tests": seat_settings()})
    repo.branch("feat")
    repo.commit({"tests/test_limit.py": "import limit\n\ndef test_limit():\n    assert limit.LIMIT == 3\n"})
    jobs.hub.open_pull(repo, "feat")
    cleared = jobs.run()
    jobs.push({"limit.py": f"LIMIT = {expected}  # on main\n"}, "main")

    group = jobs.run(event=jobs.hub.queue(repo))

    assert (cleared.code, group.code) == (PASS, code)
    assert (group.seat("tests")["reused"], len(seat.calls)) == (False, 1)
