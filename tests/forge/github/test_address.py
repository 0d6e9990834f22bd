import os

import pytest
from msgspec import structs

from council.core.errors import CouncilError
from council.forge.addresses import parse_location
from council.forge.github.address import Address, locate_pull, locate_repository

PUBLIC = Address("https://github.com", "https://api.github.com", "example/shop")
ENTERPRISE = Address("https://git.example.test", "https://git.example.test/api/v3", "example/shop")


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("https://github.com/example/shop", PUBLIC),
        ("https://me:secret@github.com/example/shop.git/", PUBLIC),
        ("git@github.com:example/shop.git", PUBLIC),
        ("git@github.com-work:example/shop.git", PUBLIC),
        ("ssh://git@ssh.github.com:443/example/shop.git", PUBLIC),
        ("ssh://git@git.example.test:2222/example/shop", ENTERPRISE),
        (
            "git@acme.ghe.com:a/b.js.git",
            Address("https://acme.ghe.com", "https://api.acme.ghe.com", "a/b.js"),
        ),
    ],
)
def test_the_remote_names_the_server_and_the_repository(remote, expected):
    assert locate_repository(None, parse_location(remote)) == expected


@pytest.mark.parametrize(
    "remote", [None, "/srv/shop.git", "../a/b", "C:/code/shop", "git@gitlab.com:a/b.git"]
)
def test_a_remote_that_is_not_on_github_names_nothing(remote):
    with pytest.raises(CouncilError, match="no remote on GitHub"):
        locate_repository(None, parse_location(remote))
    assert locate_repository("example/shop", parse_location(remote)) == PUBLIC


def test_the_option_beats_the_environment_which_beats_the_remote():
    os.environ |= {"GITHUB_REPOSITORY": "example/shop", "GITHUB_API_URL": f"{ENTERPRISE.api}/"}
    remote = parse_location("git@github.com:a/b")

    assert locate_repository(None, remote) == structs.replace(ENTERPRISE, named_by="environment")
    assert locate_repository("c/d", remote).slug == "c/d"


@pytest.mark.parametrize("slug", ["shop", "a/b/c", "../b", "a/..", "a/b?c"])
def test_a_bad_slug_is_refused(slug):
    with pytest.raises(CouncilError, match="does not name a repository"):
        locate_repository(slug, None)


def test_a_bad_api_url_is_refused():
    os.environ["GITHUB_API_URL"] = "api.github.com"
    with pytest.raises(CouncilError, match="GITHUB_API_URL is not a URL"):
        locate_repository("a/b", None)


@pytest.mark.parametrize("pr", ["46", "#46", "https://github.com/example/shop/pull/46/files?w=1"])
def test_a_pull_request_is_a_number_or_a_url(pr):
    assert locate_pull(pr, None, parse_location("git@github.com:example/shop")) == (PUBLIC, 46)


@pytest.mark.parametrize(
    "pr", ["", "-1", "feat", "https://github.com/a/b/issues/4", "https://github.com@x.test/a/b/pull/4"]
)
def test_anything_else_is_refused(pr):
    with pytest.raises(CouncilError, match="neither"):
        locate_pull(pr, "a/b", None)


@pytest.mark.parametrize(
    ("address", "expected"),
    [(PUBLIC, "https://api.github.com/graphql"), (ENTERPRISE, "https://git.example.test/api/graphql")],
)
def test_graphql_lies_beside_the_rest_api(address, expected):
    assert address.graphql == expected
