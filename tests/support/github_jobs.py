"""Workflow jobs on fresh runners: no checkout, no record, only an event and a token."""

import itertools

import pytest

from tests.support.council import CHANGE


@pytest.fixture
def jobs(council, hub, repo):
    return Jobs(council, hub, repo)


class Jobs:
    def __init__(self, council, hub, repo):
        self.council, self.hub, self.repo = council, hub, repo
        self._runs = itertools.count(1)

    def open(self, fork=False, **policy):
        """Puts a policy of the scripted seats on main, and opens #46 with a change to app.py."""
        self.set_policy(**policy)
        self.repo.branch("feat")
        self.repo.commit({"app.py": CHANGE})
        return self.hub.open_pull(self.repo, "feat", fork=fork)

    def set_policy(self, **policy):
        self.push({"council.toml": self.council.policy_text(**policy)}, "main")

    def push(self, files, branch="feat"):
        self.repo.git("switch", "-q", branch)
        self.repo.commit(files)
        return self.hub.push(self.repo, branch)

    def start(self, *args, event=None, token="actions-token", command=("gate", "--post", "--format", "json")):
        run = next(self._runs)
        runner = self.council.root / f"runner-{run}"
        runner.mkdir()
        env = self.hub.env(token, event or self.hub.pull_event())
        env |= {"COUNCIL_HOME": str(runner / "home"), "COUNCIL_TRUST": "1", "GITHUB_RUN_ID": str(run)}
        return self.council.start(*command, "--event", *args, cwd=runner, env=env)

    def run(self, *args, **how):
        return self.council.finish(self.start(*args, **how))

    def comment(self, body, by="maintainer"):
        return self.run(event=self.hub.comment_event(self.hub.say(by, body)))

    @property
    def summary(self):
        [comment] = [
            each for each in self.hub.comments_by() if each["body"].startswith("<!-- council:summary")
        ]
        return comment

    @property
    def text(self):
        """The summary as people see it."""
        return self.summary["body"].partition("\n")[2]
