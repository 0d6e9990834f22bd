import os
from contextlib import closing

import pytest

from tests.support.scene import Scene


@pytest.fixture(scope="session")
def snapshot_folder():
    """The snapshot plugin keeps it in the environment, so it is read before the sandbox empties that."""
    return os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"]


@pytest.fixture
def scene(sandbox, snapshot_folder):
    os.environ["TEXTUAL_SNAPSHOT_TEMPDIR"] = snapshot_folder
    with closing(Scene(sandbox / "record")) as scene:
        yield scene
