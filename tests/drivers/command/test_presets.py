import json
import os
import re
from pathlib import Path

import pytest

from tests.support.commands import Files, attempt, install, preset

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the programs here are #! scripts")

CLIS = ("codex", "claude", "gemini", "grok", "opencode", "agy")
TELL = "import json, os, sys; json.dump([sys.argv[1:], dict(os.environ), sys.stdin.read()], sys.stderr)"


@pytest.fixture
def started(sandbox):
    """The arguments, environment and stdin with which a preset starts its CLI."""

    def start(cli, tree=None, **settings):
        install(sandbox / "bin", cli, TELL)
        return json.loads(attempt(preset(cli, **settings), tree=tree).stderr)

    return start


@pytest.mark.parametrize("cli", CLIS)
def test_the_scopes_differ_and_every_bundled_file_named_exists(started, cli):
    (bounded, env, _), (unbounded, _, _) = started(cli), started(cli, Files({}))
    assert bounded != unbounded
    for word in (*bounded, *unbounded, *env.values()):
        assert not re.search(r"\{\w+\}", word)
        assert f"/seats/{cli}/" not in word or Path(word).is_file()


@pytest.mark.parametrize("cli", CLIS)
def test_model_and_effort_are_passed_on(started, cli):
    line = " ".join(started(cli, model="MODEL", effort="EFFORT")[0])
    assert ("--model MODEL" in line, "EFFORT" in line) == (True, cli != "gemini")


@pytest.mark.parametrize(
    ("cli", "own"),
    [
        ("codex", {"OPENAI_API_KEY"}),
        ("claude", {"ANTHROPIC_API_KEY"}),
        ("gemini", {"GEMINI_API_KEY"}),
        ("grok", {"XAI_API_KEY"}),
        ("opencode", set()),
        ("agy", {"GEMINI_API_KEY"}),
    ],
)
def test_a_cli_gets_no_other_vendors_key(started, monkeypatch, cli, own):
    keys = {"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "XAI_API_KEY", "GITHUB_TOKEN"}
    for key in keys:
        monkeypatch.setenv(key, "dummy")
    assert keys & started(cli)[1].keys() == own


def test_agy_gets_its_prompt_as_an_event(started):
    assert started("agy")[2] == '{"event": "user", "message": {"content": "the prompt"}}\n'
    assert started("agy", command=["agy"])[2] == "the prompt"
