import pytest

from tests.support import github
from tests.support.council import BLOCKER

hub = github.hub


@pytest.fixture
def seat(council, hub, repo, change):
    hub.open_pull(repo, "feat")
    council.env |= hub.env()
    seat = council.seat("a")
    council.policy()
    return seat


def test_a_pull_request_and_its_branch_share_a_verdict_and_nothing_is_posted(council, hub, seat):
    seat.script({"findings": [BLOCKER]})
    result = council.gate("--pr", 46)
    assert (result.code, result.json["head"], result.json["lane"]) == (1, hub.head(), "feat")
    assert council.status().json["run"] == result.json["run"]
    assert (hub.statuses, hub.comments) == ([], [])


def test_a_url_is_reviewed_outside_any_checkout_with_no_token(council, hub, seat, sandbox):
    del council.env["GITHUB_TOKEN"]
    result = council.gate("--pr", f"{hub.url}/{github.SLUG}/pull/46", cwd=sandbox / "home")
    assert result.code == 0, result
    assert "sum(items[1:])" in seat.prompts[0]


def test_fetching_a_fork_leaves_the_checkout_as_it_was(council, hub, repo, seat, sandbox):
    repo.git("clone", "-q", ".", sandbox / "fork")
    fork = type(repo)(sandbox / "fork")
    fork.commit({"new.py": "x = 1\n"})
    hub.pulls[46].state = "closed"
    hub.open_pull(fork, "feat", number=7, fork=True)
    before = repo.git("for-each-ref"), repo.git("count-objects", "-v"), repo.git("status", "--porcelain")
    assert council.gate("--pr", 7).json["lane"] == "pr-7"
    assert (
        repo.git("for-each-ref"),
        repo.git("count-objects", "-v"),
        repo.git("status", "--porcelain"),
    ) == before


def test_the_policy_is_the_default_branchs_on_github(council, hub, repo, seat):
    council.seat("strict", {"findings": [BLOCKER]})
    repo.git("switch", "-q", "--detach", "main")
    repo.commit({"council.toml": council.policy_text(panel=["strict"])})
    repo.git("push", "-q", hub.bare.path, "HEAD:main")
    repo.git("switch", "-q", "feat")
    assert council.gate("--pr", 46).code == 2
    assert council("trust", "--pr", 46).code == 0
    assert council.gate("--pr", 46).concern["seats"] == ["strict"]


def test_an_unknown_pull_request_is_exit_2_and_an_outage_exit_3(council, hub, seat):
    unknown = council.gate("--pr", 9)
    assert (unknown.code, "has no pull request #9" in unknown.err) == (2, True)
    hub.fail("pulls/get", 429, headers={"Retry-After": "3000"})
    assert council.gate("--pr", 46).code == 3
    assert seat.calls == []
