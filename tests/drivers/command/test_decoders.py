import json
from itertools import groupby
from pathlib import Path

import pytest

from council.core.calls import Reply, Usage
from council.drivers.command.decoders import DECODERS
from tests.support.commands import Recorder, attempt, python_seat
from tests.support.sandbox import PROJECT

ANSWER = '{"complete": true, "findings": []}'
HALF = ANSWER[: len(ANSWER) // 2].strip()
CLIS = ("codex", "claude", "gemini", "grok", "opencode", "agy")
NAMED_BY_MESSAGE = "a fault with no reason"

# The text, the stop reason if the stream ended, and the fault's reason.
ENDINGS = {
    "codex/ok": (ANSWER, "completed", None),
    "codex/read": (ANSWER, "completed", None),
    "codex/retry": (f"{ANSWER}\n{ANSWER}", "completed", None),
    "codex/empty": ("", "completed", None),
    "codex/length": (HALF, "failed", "truncated"),
    "codex/refusal": ("", "failed", "refused"),
    "codex/401": ("", "failed", NAMED_BY_MESSAGE),
    "claude/ok": (ANSWER, "end_turn", None),
    "claude/read": (ANSWER, "end_turn", None),
    "claude/resumed": (ANSWER, "end_turn", None),
    "claude/not-resumed": (HALF, "end_turn", "truncated"),
    "claude/empty": ("", "end_turn", "empty"),
    "claude/length": ((ANSWER[: len(ANSWER) // 2] * 4).strip(), "api_error", "truncated"),
    "claude/refusal": ("", "api_error", "refused"),
    "claude/refusal-then-ok": (ANSWER, "end_turn", "refused"),
    "claude/401": ("", None, "auth"),
    "gemini/ok": (ANSWER, "success", None),
    "gemini/read": (ANSWER, "success", None),
    "gemini/cut": (ANSWER * 4, "error", "truncated"),
    "gemini/empty": ("", "error", "empty"),
    "gemini/empty200": ("", "error", "truncated"),
    "gemini/refusal": ("", "error", "refused"),
    "gemini/401": ("", "error", NAMED_BY_MESSAGE),
    "grok/ok": (ANSWER, "end_turn", None),
    "grok/read": (ANSWER, "end_turn", None),
    "grok/cut": (ANSWER, "end_turn", "truncated"),
    "grok/read-then-cut": (ANSWER, "end_turn", "truncated"),
    "grok/length": (HALF, None, "truncated"),
    "grok/refusal": (
        "The model provider refused to generate a response for this turn (content filter).",
        "refusal",
        "refused",
    ),
    "grok/401": ("", None, NAMED_BY_MESSAGE),
    "opencode/ok": (ANSWER, "stop", None),
    "opencode/read": (ANSWER, "stop", None),
    "opencode/empty": ("", "stop", None),
    "opencode/length": (HALF, "length", None),
    "opencode/cut": (ANSWER, None, "truncated"),
    "opencode/refusal": ("", "content-filter", "refused"),
    "opencode/401": ("", None, "auth"),
    "agy/ok": (ANSWER, "SUCCESS", None),
    "agy/read": (ANSWER, "SUCCESS", None),
    "agy/cut": (ANSWER, None, None),
    "agy/old-timeout": (ANSWER, "SUCCESS", "truncated"),
    "agy/timeout": (ANSWER, "SUCCESS", "truncated"),
    "agy/denied": ("", "SUCCESS", "incomplete"),
    "agy/quota": ("", "ERROR", NAMED_BY_MESSAGE),
}


def transcript(case):
    return json.loads((PROJECT / "transcripts" / f"{case}.json").read_text(encoding="utf-8"))


def decode(cli, stdout, stderr=(), *, tap=None, chunk=7):
    reply = Reply(exit_code=0)
    decoder = DECODERS[cli](reply, tap or Recorder(), Path("/scratch/work"))
    for lines, is_stderr in ((stdout, False), (stderr, True)):
        data = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines).encode()
        for at in range(0, len(data), chunk):
            decoder.feed(data[at : at + chunk], stderr=is_stderr)
    decoder.close()
    return reply


def replay(case, **options):
    recording = transcript(case)
    return decode(case.split("/")[0], recording["stdout"], recording["stderr"], **options)


def ending(reply):
    fault = reply.fault and (reply.fault.reason or NAMED_BY_MESSAGE)
    return reply.text, reply.stop_reason if reply.ended else None, fault


@pytest.mark.parametrize("chunk", [7, 10**6])
@pytest.mark.parametrize("case", ENDINGS)
def test_each_transcript_decodes_to_its_ending(case, chunk):
    assert ending(replay(case, chunk=chunk)) == ENDINGS[case]


def test_every_transcript_is_checked_and_labelled():
    files = [file for cli in CLIS for file in (PROJECT / "transcripts" / cli).glob("*.json")]
    labels = {case: transcript(case)["label"] for case in (f"{f.parent.name}/{f.stem}" for f in files)}
    assert labels == {case: "scripted" if case.startswith("agy") else "recorded" for case in ENDINGS}


@pytest.mark.parametrize("cli", CLIS)
def test_a_stream_that_lacks_its_last_event_has_not_ended(cli):
    assert ending(decode(cli, transcript(f"{cli}/read")["stdout"][:-1])) == (ANSWER, None, None)


@pytest.mark.parametrize("cli", CLIS)
def test_an_event_cut_short_is_a_fault_and_unknown_output_is_not(cli):
    good = transcript(f"{cli}/ok")["stdout"]
    assert decode(cli, ['{"type": "te', *good]).fault.reason == "truncated"
    assert decode(cli, ["An update is available", '{"type": "novel"}', "[1]", *good]).fault is None


@pytest.mark.parametrize("cli", CLIS)
def test_text_that_is_no_event_is_evidence_and_never_the_answer(cli):
    reply = decode(cli, ["Usage: it [flags]", f"like so: {ANSWER}"])
    assert (reply.text, reply.ended) == ("", False)
    assert reply.fault.message.startswith("Usage: it [flags]")


@pytest.mark.parametrize("cli", CLIS)
def test_a_field_of_any_other_type_breaks_no_decoder(cli):
    def variants(value):
        yield from (None, 1, "x", [], [None], {})
        if isinstance(value, dict):
            yield from (value | {key: other} for key in value for other in variants(value[key]))

    for case in (case for case in ENDINGS if case.startswith(cli)):
        for line in transcript(case)["stdout"][-3:]:
            for event in variants(json.loads(line)):
                assert isinstance(decode(cli, [event], chunk=10**6).text, str)


@pytest.mark.parametrize(
    ("cli", "cost", "model"),
    [
        ("codex", None, None),
        ("claude", 0.00696, "claude-opus-5-6"),
        ("grok", None, "test-model"),
        ("opencode", None, None),
    ],
)
def test_usage_covers_every_turn(cli, cost, model):
    expected = Usage(input_tokens=2000, cache_read_tokens=800, output_tokens=100, cost_usd=cost, model=model)
    assert replay(f"{cli}/read").usage == expected


def test_gemini_counts_thinking_and_routing_and_names_the_model_that_reviewed():
    model = "gemini-3.1-pro-preview-customtools"
    expected = Usage(input_tokens=3000, cache_read_tokens=1200, output_tokens=150, model=model)
    assert replay("gemini/read").usage == expected


@pytest.mark.parametrize(
    ("case", "activity"),
    [
        ("codex/read", "running 'cat app.py'"),
        ("codex/retry", "retrying"),
        ("claude/read", "reading app.py"),
        ("claude/401", "retrying"),
        ("gemini/read", "reading app.py"),
        ("grok/read", "reading app.py"),
        ("opencode/read", "reading app.py"),
        ("agy/read", "using view_file"),
    ],
)
def test_activity(case, activity):
    tap = Recorder()
    replay(case, tap=tap)
    assert activity in tap.activities


@pytest.mark.parametrize("cli", CLIS)
def test_people_are_given_its_steps_and_words_without_the_events(cli):
    tap = Recorder()
    replay(f"{cli}/read", tap=tap)
    *steps, answer = tap.said.splitlines()
    assert (steps, answer) == ([f"[{each}]" for each, _ in groupby(tap.activities)], ANSWER)


@pytest.mark.parametrize("cli", ["codex", "claude", "opencode"])
def test_a_finding_in_an_earlier_message_is_kept(cli):
    lines = transcript(f"{cli}/ok")["stdout"]
    spoken = next(line for line in lines if "findings" in line)
    text = decode(cli, [spoken.replace("[]", "[1]"), *lines]).text
    assert text.replace("\n", "") == ANSWER.replace("[]", "[1]") + ANSWER


def test_claude_may_answer_by_its_schema_tool():
    result = {"type": "result", "is_error": False, "terminal_reason": "completed", "stop_reason": "tool_use"}
    assert ending(decode("claude", [result | {"structured_output": json.loads(ANSWER)}])) == (
        ANSWER,
        "completed",
        None,
    )
    assert ending(decode("claude", [result | {"result": ANSWER}])) == (ANSWER, "tool_use", None)


def test_a_missing_stop_reason_is_not_mistaken_for_plain_text():
    result = {"type": "result", "is_error": False, "terminal_reason": "completed", "stop_reason": None}
    assert decode("claude", [result]).stop_reason == "unknown"


def test_a_character_split_between_two_events_is_joined():
    events = [{"type": "message", "role": "assistant", "content": half} for half in ("\ud83d", "\ude00")]
    assert decode("gemini", events).text == "\N{GRINNING FACE}"


def test_opencode_is_stopped_when_it_starts_to_loop():
    loop = "import sys, time\nprint(sys.argv[1], flush=True)\ntime.sleep(600)"
    reply = attempt(python_seat(loop, "\n".join(transcript("opencode/cut")["stdout"]), output="opencode"))
    assert (reply.text, reply.exit_code, reply.fault.reason) == (ANSWER, None, "truncated")


@pytest.mark.parametrize(
    ("finish", "fault"), [("stop", None), ("length", "truncated"), ("content_filter", "refused")]
)
def test_the_finish_reason_of_gemini_comes_from_its_telemetry(finish, fault):
    code = """
        import json, os, sys
        with open(os.environ["GEMINI_TELEMETRY_OUTFILE"], "w") as log:
            for role, reason in (("main", "length"), ("main", sys.argv[2]), ("utility_router", "length")):
                attributes = {"finish_reasons": ["stop", reason], "role": role}
                print(json.dumps({"attributes": attributes}, indent=2), file=log)
        print(sys.argv[1])
    """
    reply = attempt(python_seat(code, "\n".join(transcript("gemini/ok")["stdout"]), finish, output="gemini"))
    assert ending(reply) == (ANSWER, "success", fault)
