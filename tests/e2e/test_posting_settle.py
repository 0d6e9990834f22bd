"""The action's step for a job in which council did not live to set the status."""

import os
import subprocess
import sys

import pytest

from tests.support import github
from tests.support.sandbox import PROJECT

hub = github.hub


@pytest.mark.parametrize(
    ("event", "state", "run", "expected"),
    [
        ("push", "pending", 7, ["pending", "error"]),
        ("comment", "pending", 7, ["pending", "error"]),
        ("push", "success", 6, ["success", "error"]),
        ("push", "failure", 7, ["failure"]),
        ("comment", "success", 6, ["success"]),
        ("comment", "pending", 8, ["pending"]),
    ],
)
def test_only_this_runs_unfinished_work_is_settled(hub, repo, change, sandbox, event, state, run, expected):
    url = f"{hub.url}/{github.SLUG}/actions/runs/{run}/attempts/1"
    hub.statuses.append(
        (hub.open_pull(repo, "feat"), {"state": state, "context": "council/gate", "target_url": url})
    )
    payload = hub.pull_event() if event == "push" else hub.comment_event(hub.say("owner", "/council gate"))
    env = {"GITHUB_RUN_ID": "7", "GITHUB_OUTPUT": str(sandbox / "output"), "CONTEXT": "council/gate"}
    script = PROJECT / "action" / "settle.py"
    subprocess.run([sys.executable, "-IS", script], env=os.environ | hub.env(event=payload) | env, check=True)
    assert hub.states() == expected
