"""Every fault on every wire. The negative control of each is the good answer in test_requests.py."""

import socket
import time
from email.utils import formatdate

import pytest

from council.core.calls import Fault
from council.drivers.api import link
from tests.support.api_calls import ANSWER, GOOD_STOP, Attempt, ask
from tests.support.model_server import Http, Raw
from tests.support.model_wires import WIRES, Speech, chat, messages, responses

LENGTH = {
    "messages": "max_tokens",
    "responses": "max_output_tokens",
    "chat": "length",
    "gemini": "MAX_TOKENS",
}
FILTER = {"messages": "refusal", "responses": "content_filter", "chat": "content_filter", "gemini": "SAFETY"}


@pytest.fixture(autouse=True)
def one_quiet_request(server, caplog):
    """Retries are the supervisor's, and a library's log would land on the user's terminal."""
    yield
    assert len(server.requests) <= 1
    assert caplog.get_records("call") == []


def outcome(server, wire, step):
    server.script(step, "ok")
    reply = ask(server.seat(wire))
    return reply.text, reply.ended, reply.stop_reason, reply.fault and reply.fault.reason


def fault(server, wire, step):
    server.script(step, "ok")
    reply = ask(server.seat(wire))
    assert not reply.ended
    return reply.fault


@pytest.mark.parametrize(
    ("step", "text", "reason"),
    [
        ("cut", ANSWER, None),
        ("reset", ANSWER, "truncated"),
        ("error", ANSWER, "server_error"),
        ("empty200", "", None),
        ("html200", "", "unreachable"),
    ],
)
def test_a_broken_stream_has_not_ended(server, wire, step, text, reason):
    assert outcome(server, wire, step) == (text, False, None, reason)


def test_an_empty_answer_ends_with_no_text(server, wire):
    assert outcome(server, wire, "empty") == ("", True, GOOD_STOP[wire], None)


def test_the_token_cap_is_the_stop_reason(server, wire):
    assert outcome(server, wire, "length") == (ANSWER[: len(ANSWER) // 2], True, LENGTH[wire], None)


def test_the_vendors_filter_is_the_stop_reason(server, wire):
    assert outcome(server, wire, "refusal") == ("", True, FILTER[wire], None)


def test_a_stop_reason_without_message_stop_has_not_ended(server):
    good = messages(Speech("m", ANSWER))
    assert outcome(server, "messages", Raw(good.content + good.ending[:1])) == (ANSWER, False, None, None)


def test_message_stop_without_a_stop_reason_is_no_good_ending(server):
    good = messages(Speech("m", ANSWER))
    assert outcome(server, "messages", Raw(good.content + good.ending[1:])) == (ANSWER, True, "unknown", None)


def test_done_without_a_finish_reason_has_not_ended(server):
    good = chat(Speech("m", ANSWER))
    assert outcome(server, "chat", Raw(good.content + good.ending[1:])) == (ANSWER, False, None, None)


@pytest.mark.parametrize("wire", ["chat", "gemini"])
@pytest.mark.parametrize("endings", [("length", "ok"), ("ok", "length")])
def test_of_two_finish_reasons_the_bad_one_stands(server, wire, endings):
    first, second = (WIRES[wire](Speech("m", ANSWER, ending=ending)) for ending in endings)
    events = first.content + first.ending[:1] + second.ending
    assert outcome(server, wire, Raw(events)) == (ANSWER, True, LENGTH[wire], None)


@pytest.mark.parametrize("wire", ["chat", "gemini"])
def test_an_error_after_the_finish_reason_is_still_a_fault(server, wire):
    good = WIRES[wire](Speech("m", ANSWER))
    assert fault(server, wire, Raw([*good.content, good.ending[0], good.error])).reason == "server_error"


@pytest.mark.parametrize(("event", "status"), [("completed", "incomplete"), ("incomplete", "completed")])
def test_a_response_is_completed_only_if_event_and_status_agree(server, event, status):
    ending = {"type": f"response.{event}", "response": {"status": status}}
    events = [*responses(Speech("m", ANSWER)).content, ending]
    assert outcome(server, "responses", Raw(events)) == (ANSWER, True, "incomplete", None)


@pytest.mark.parametrize(
    ("code", "reason"),
    [("server_error", "server_error"), ("rate_limit_exceeded", "rate_limited"), ("bio_policy", "refused")],
)
def test_a_failed_response_is_named_by_its_code(server, code, reason):
    failed = {"type": "response.failed", "response": {"error": {"code": code, "message": "No."}}}
    found = fault(server, "responses", Raw([failed]))
    assert (found.reason, found.message) == (reason, "the stream ended in an error: No.")


REFUSAL_PART = {"type": "message", "content": [{"type": "refusal", "refusal": "I cannot."}]}


@pytest.mark.parametrize(
    ("wire", "event", "words"),
    [
        ("responses", {"type": "response.refusal.delta", "delta": "I cannot."}, "I cannot."),
        ("responses", {"type": "response.output_item.done", "item": REFUSAL_PART}, "I cannot."),
        ("chat", {"choices": [{"delta": {"refusal": "I cannot."}}]}, "I cannot."),
        ("gemini", {"promptFeedback": {"blockReason": "OTHER"}}, "the prompt was blocked (OTHER)"),
    ],
)
def test_a_refusal_is_a_fault_even_with_a_good_ending(server, wire, event, words):
    good = WIRES[wire](Speech("m", ANSWER))
    found = fault(server, wire, Raw([*good.content, event, *good.ending]))
    assert found == Fault("refused", f"the model refused: {words}", permanent=True)


@pytest.mark.parametrize(
    ("status", "error", "reason", "permanent"),
    [
        (400, {}, "crashed", True),
        (401, {}, "auth", True),
        (402, {}, "quota", True),
        (403, {}, "auth", True),
        (404, {}, "crashed", True),
        (408, {}, "server_error", False),
        (413, {}, "prompt_too_large", True),
        (429, {}, "rate_limited", False),
        (500, {}, "server_error", False),
        (529, {}, "server_error", False),
        (400, {"details": [{"reason": "API_KEY_INVALID"}]}, "auth", True),
        (400, {"message": "Your credit balance is too low"}, "quota", True),
        (400, {"message": "prompt is too long: 300000 tokens"}, "prompt_too_large", True),
        (400, {"code": "context_length_exceeded"}, "prompt_too_large", True),
        (400, {"code": "content_filter"}, "refused", True),
        (429, {"code": "insufficient_quota"}, "quota", True),
        (429, {"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]}, "quota", True),
        (429, {"message": "You exceeded your current quota; check your billing"}, "rate_limited", False),
    ],
)
def test_an_http_error_is_named(server, wire, status, error, reason, permanent):
    error = {"message": "The cause."} | error
    message = f"HTTP {status} from {server.url.removeprefix('http://')}: {error['message']}"
    assert fault(server, wire, Http(status, error=error)) == Fault(reason, message, permanent=permanent)


@pytest.mark.parametrize(
    ("step", "seconds"),
    [
        (Http(429, retry_after=7), 7),
        (Http(503, retry_after=1.5), 1.5),
        (Http(429, retry_after="Thu, 01 Jan 2015 00:00:00 GMT"), 0),
        (Http(429, error={"details": [{"@type": "google.rpc.RetryInfo", "retryDelay": "34.5s"}]}), 34.5),
        (Http(429, retry_after="inf"), None),
        (Http(429, retry_after="-1"), None),
    ],
)
def test_retry_after_is_passed_on(server, wire, step, seconds):
    assert fault(server, wire, step).retry_after == seconds


def test_retry_after_may_be_a_date(server):
    step = Http(429, retry_after=formatdate(time.time() + 86_400, usegmt=True))
    assert round(fault(server, "chat", step).retry_after / 3600) == 24


def test_a_proxys_error_page_is_quoted_briefly(server, wire):
    found = fault(server, wire, Raw(b"<h1>Bad\ngateway</h1> " + b"sk-x" * 50_000, "text/html", 502))
    assert found.reason == "server_error"
    assert found.message.partition(": ")[2] == "<h1>Bad gateway</h1> [...]"


def test_an_error_under_http_200_is_named_by_its_code(server, wire):
    step = Raw(b'{"error": {"code": 402, "message": "No credits."}}', "application/json")
    assert fault(server, wire, step).reason == "quota"


def test_a_redirect_is_not_followed(server, wire):
    elsewhere = f"{server.url}/elsewhere/v1/messages"
    found = fault(server, wire, Raw(b"", status=307, headers={"location": elsewhere}))
    assert (found.reason, found.permanent) == ("crashed", True)
    assert found.message.endswith(f"it redirects to {elsewhere}")


@pytest.mark.parametrize(
    "data", [b"{not json", b"\xff\xfe", b'{"type": 1, "choices": 1, "candidates": 1}'], ids=repr
)
def test_an_event_that_is_not_the_apis_is_malformed(server, wire, data):
    good = WIRES[wire](Speech("m", ANSWER))
    events = [*good.content, b"event: message\n" * (wire == "messages") + b"data: " + data + b"\n\n"]
    assert fault(server, wire, Raw(events + good.ending)).reason == "malformed"


def test_a_stream_without_end_is_stopped(server, wire, monkeypatch):
    monkeypatch.setattr(link, "_MAX_STREAM_BYTES", 10_000)
    found = fault(server, wire, Raw([b"data: ", b"x" * 10_000]))
    assert found == Fault("truncated", "the stream is longer than 10,000 bytes", permanent=True)


def test_a_closed_port_is_unreachable(server, wire):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unheard.getsockname()[1]}"
        found = ask(server.seat(wire), base_url=f"http://{host}").fault
    assert (found.reason, found.permanent) == ("unreachable", False)
    assert found.message.startswith(f"cannot reach {host}: ")


@pytest.mark.parametrize("url", ["{host}/v1", "ftp://{host}", "http://127.0.0.1:port/v1"])
def test_a_bad_base_url_is_a_permanent_fault(server, wire, url):
    found = ask(server.seat(wire), base_url=url.format(host=server.url.removeprefix("http://"))).fault
    assert (found.reason, found.permanent, server.requests) == ("crashed", True, [])


def test_a_seat_needs_a_model(server, wire):
    assert ask(server.seat(wire), model=None).fault == Fault(
        "crashed", "no model is set for a", permanent=True
    )


def test_a_failing_transcript_is_not_blamed_on_the_seat(server, wire):
    class FullDisk(Attempt):
        def output(self, data, *, stderr=False):
            raise OSError("no space left")

    with pytest.raises(OSError, match="no space left"):
        FullDisk(server.seat(wire)).run()
