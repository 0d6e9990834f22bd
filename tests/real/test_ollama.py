"""A real commit of this project, gated by a real model server. The model is far too small to review."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from council.core.events import OutputSeen
from council.store.record import Record
from council.store.runs import prompt_file
from tests.support import ollama
from tests.support.sandbox import PROJECT, Repo

pytestmark = pytest.mark.real

CONTEXTS = {"roomy": 8192, "cramped": 512}


@pytest.fixture(scope="session")
def base_url(tmp_path_factory):
    """Of the session, so that it is set up before a test's bare environment is."""
    ollama.install()
    with ollama.serve(tmp_path_factory.mktemp("ollama"), CONTEXTS) as url:
        yield url


@pytest.fixture
def gate(base_url, council, sandbox):
    Repo(sandbox).git("clone", "-q", PROJECT, "project")
    project = Repo(sandbox / "project")
    commit = _small_commit(project)

    def gate(model):
        seat = {"preset": "ollama", "base_url": base_url, "model": model, "max_output_tokens": 150}
        policy = council.policy({"local": seat | {"retries": 0}})
        return council.gate("--config", policy, "--range", f"{commit}~1..{commit}")

    council.cwd = project.path
    return gate


def _small_commit(project):
    """The first whose diff fits the model's context."""
    for commit in project.git("rev-list", "--reverse", "--min-parents=1", "--max-parents=1", "HEAD").split():
        if 1000 < len(project.git("diff", f"{commit}~1", commit)) < 4000:
            return commit
    return pytest.fail("This test needs the project's history: git fetch --unshallow", pytrace=False)


def test_the_reply_is_streamed_and_recorded(gate, council):
    result = gate("roomy")
    seat = result.seat("local")
    assert CONTEXTS["cramped"] < seat["input_tokens"] < CONTEXTS["roomy"], result
    assert (seat["model"], seat["cost_usd"]) == ("roomy", None)

    reply = Path(seat["transcript"]).read_bytes()
    assert re.match(rb'\s*\{\s*"marks"', reply), "the schema did not reach the server"
    assert council("show", "--format", "json").json == result.json

    with closing(Record(council.cwd / ".git" / "council")) as record:
        events = [event for _, event in record.runs.events(result.json["run"])]
    pieces = [event.bytes for event in events if isinstance(event, OutputSeen) and event.bytes]
    assert len(pieces) > 1
    assert sum(pieces) == seat["bytes"] == len(reply)


def test_a_prompt_that_the_server_silently_cuts_never_passes(gate):
    result = gate("cramped")
    seat = result.seat("local")
    assert seat["input_tokens"] == CONTEXTS["cramped"], result  # it answered, and said nothing of the cut
    assert seat["state"] == "dead"
    assert result.code != 0

    # This model may fail in other ways too, but the marks alone would have stopped it.
    transcript = Path(seat["transcript"])
    prompt, reply = (file.read_text(encoding="utf-8") for file in (prompt_file(transcript), transcript))
    marks = re.findall(r"^COUNCIL-MARK \S+ (\w{8})$", prompt, re.M)
    assert [mark for mark in marks if mark not in reply]
