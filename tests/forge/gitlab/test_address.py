import os

import pytest

from council.core.errors import CouncilError
from council.forge.addresses import parse_location
from council.forge.gitlab.address import PUBLIC_API, Address, Token, find_token, locate_merge_request

OWN_API = "https://lab.example.test/api/v4"


def locate(pr, remote=None, project=None):
    return locate_merge_request(pr, project, parse_location(remote))


@pytest.mark.parametrize(
    ("pr", "remote"),
    [
        ("46", "git@gitlab.com:group/sub/shop.git"),
        ("!46", "https://oauth2:secret@gitlab.com/group/sub/shop.git/"),
        ("46", "ssh://git@altssh.gitlab.com:443/group/sub/shop.git"),
        ("46", "http://gitlab.com/group/sub/shop"),
        ("https://gitlab.com/group/sub/shop/-/merge_requests/46", None),
        ("https://gitlab.com/group/sub/shop/-/merge_requests/46/diffs?view=inline#note_1", None),
        ("https://gitlab.com/group/sub/shop/merge_requests/46", "git@github.com:a/b"),
    ],
)
def test_a_remote_or_a_url_names_a_project_in_nested_groups(pr, remote):
    assert locate(pr, remote) == (Address(PUBLIC_API, "group/sub/shop"), 46)


@pytest.mark.parametrize(
    ("pr", "remote"),
    [
        ("46", "https://example.test/gitlab/group/shop.git"),
        ("46", "git@example.test:group/shop.git"),
        ("https://example.test/gitlab/group/shop/-/merge_requests/46", None),
    ],
)
@pytest.mark.parametrize("named", ["https://example.test/gitlab/api/v4/", "https://example.test/gitlab"])
def test_a_server_may_live_under_a_folder(pr, remote, named):
    os.environ["GITLAB_API_URL"] = named

    assert locate(pr, remote) == (Address("https://example.test/gitlab/api/v4", "group/shop"), 46)


def test_the_option_beats_the_merge_requests_project_which_beats_the_fork_and_the_remote():
    os.environ |= {
        "CI_API_V4_URL": OWN_API,
        "CI_PROJECT_PATH": "fork/shop",
        "CI_MERGE_REQUEST_PROJECT_ID": "7",
    }
    remote = "https://lab.example.test/fork/shop.git"

    assert locate("46", remote)[0] == Address(OWN_API, "7")
    assert locate("46", remote, "a/b/c")[0] == Address(OWN_API, "a/b/c")


def test_a_jobs_project_holds_under_another_address_of_its_server_but_not_on_gitlab_com():
    inside = "http://gitlab.internal/api/v4"
    os.environ |= {"CI_API_V4_URL": OWN_API, "GITLAB_API_URL": inside, "CI_PROJECT_PATH": "group/shop"}

    assert locate("46")[0] == Address(inside, "group/shop")
    assert locate("46", "git@gitlab.com:a/b")[0] == Address(PUBLIC_API, "a/b")


@pytest.mark.parametrize(
    ("pr", "project", "message"),
    [
        ("46", None, "no remote on GitLab"),
        ("46", "shop", "does not name a project"),
        ("46", "a/../b", "does not name a project"),
        ("46", "a/b?c", "does not name a project"),
        ("https://lab.example.test/a/b/-/merge_requests/46", "a/c", "but --repo names a/c"),
        ("https://other.example.test/a/b/-/merge_requests/46", None, "not known to be a GitLab server"),
    ],
)
def test_what_names_no_one_project_is_refused(pr, project, message):
    os.environ["GITLAB_API_URL"] = OWN_API

    with pytest.raises(CouncilError, match=message):
        locate(pr, project=project)


@pytest.mark.parametrize(
    ("env", "api", "expected"),
    [
        ({}, PUBLIC_API, Token("personal")),
        ({}, OWN_API, None),
        ({"GITLAB_API_URL": OWN_API}, OWN_API, Token("personal")),
        ({"GITLAB_API_URL": OWN_API}, PUBLIC_API, None),
        ({"GITLAB_API_URL": OWN_API, "GITLAB_TOKEN": ""}, OWN_API, None),
        ({"CI_API_V4_URL": OWN_API}, OWN_API, Token("personal")),
        ({"CI_API_V4_URL": OWN_API}, PUBLIC_API, None),
        ({"CI_API_V4_URL": OWN_API, "GITLAB_TOKEN": ""}, OWN_API, Token("job", of_job=True)),
        ({"CI_API_V4_URL": OWN_API, "GITLAB_API_URL": PUBLIC_API}, OWN_API, Token("personal")),
        ({"CI_API_V4_URL": OWN_API, "GITLAB_API_URL": PUBLIC_API, "GITLAB_TOKEN": ""}, PUBLIC_API, None),
    ],
)
def test_each_token_goes_only_to_its_own_server(env, api, expected):
    os.environ |= {"GITLAB_TOKEN": "personal", "CI_JOB_TOKEN": "job", "GITHUB_TOKEN": "other"} | env

    assert find_token(Address(api, "a/b")) == expected
