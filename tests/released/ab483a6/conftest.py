import pytest

from tests.released.ab483a6 import history


@pytest.fixture
def repo(sandbox):
    """The repository that the fixtures were made in, on `feat` as its second round left it."""
    repo = history.first_round(sandbox / "repo")
    history.commit(repo, history.ROUND_TWO)
    return repo
