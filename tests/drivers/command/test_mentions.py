import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from council.drivers.command.mentions import Disguise
from tests.support.commands import Recorder, attempt, python_seat

PROMPT = "@@ -1 +1 @@ /etc/hosts\n+@/etc/hosts\n+@decorator"
QUOTING = {
    "grok": '{"type": "text", "data": prompt}',
    "gemini": '{"type": "message", "role": "assistant", "content": prompt}',
    "codex": '{"type": "item.completed", "item": {"type": "agent_message", "text": prompt}}',
}


@pytest.mark.parametrize(("output", "is_disguised"), [("grok", True), ("gemini", True), ("codex", False)])
def test_no_at_sign_reaches_a_cli_that_would_attach_a_file_and_quotes_get_theirs_back(output, is_disguised):
    code = (
        f"import json, sys; prompt = sys.stdin.buffer.read().decode(); print(json.dumps({QUOTING[output]}))"
    )
    tap = Recorder()
    reply = attempt(python_seat(code, output=output), PROMPT, tap=tap)
    assert (b"@" not in tap.stdout) == is_disguised
    assert reply.text.startswith(PROMPT)


def test_claude_has_attachments_off_whatever_its_seat_says():
    code = "import os, sys; sys.stderr.write(os.environ['CLAUDE_CODE_DISABLE_ATTACHMENTS'])"
    seat = python_seat(code, output="claude", set_env={"CLAUDE_CODE_DISABLE_ATTACHMENTS": "0"})
    assert attempt(seat).stderr == "1"


@given(
    st.lists(
        st.sampled_from(["@", "\N{FULLWIDTH COMMERCIAL AT}", "\N{SMALL COMMERCIAL AT}", "\\", "uff20", "a"])
    ),
    st.booleans(),
)
def test_a_quote_in_json_comes_back_as_it_was(pieces, ensure_ascii):
    prompt = "".join(pieces)
    disguise = Disguise(prompt, needed=True)
    answer = json.dumps(disguise.prompt[: len(prompt)], ensure_ascii=ensure_ascii)
    assert json.loads(disguise.undo(answer)) == prompt
