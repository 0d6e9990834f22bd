"""What a model says, as each of the four wire formats would send it."""

import json
from dataclasses import dataclass

# Every response reports these: the cached tokens are among the input, and the thinking among the output.
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS, THINKING_TOKENS = 1000, 400, 50, 20
SIGNATURE = "c2lnbmVk"


@dataclass
class Speech:
    model: str
    text: str = ""
    thinking: str = ""
    calls: tuple = ()  # (id, name, arguments); arguments given as a string are sent as they are
    ending: str = "ok"  # or "length" or "refusal"

    def pieces(self):
        size = max(16, len(self.text) // 4 + 1)
        return [self.text[at : at + size] for at in range(0, len(self.text), size)]

    def stop(self, ok, tools, length, refusal):
        return {"ok": tools if self.calls else ok, "length": length, "refusal": refusal}[self.ending]


@dataclass
class Rendering:
    content: list  # the events up to the last of the model's words: a cut stream is these alone
    ending: list
    error: dict  # the event that reports a failure in mid-stream
    whole: dict  # the body without streaming


def frame(event):
    """One server-sent event."""
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def _json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def messages(speech):
    blocks = []  # each as it starts, its deltas, and what they add up to
    if speech.thinking:
        deltas = [
            {"type": "thinking_delta", "thinking": speech.thinking},
            {"type": "signature_delta", "signature": SIGNATURE},
        ]
        start = {"type": "thinking", "thinking": "", "signature": ""}
        blocks.append((start, deltas, {"thinking": speech.thinking, "signature": SIGNATURE}))
    if speech.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in speech.pieces()]
        blocks.append(({"type": "text", "text": ""}, deltas, {"text": speech.text}))
    for id, name, arguments in speech.calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(_json(arguments))]
        blocks.append(
            ({"type": "tool_use", "id": id, "name": name, "input": {}}, deltas, {"input": arguments})
        )

    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS,
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 0,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": speech.model, "content": []}
    message |= {"stop_reason": None, "stop_sequence": None, "usage": usage}
    content = [{"type": "message_start", "message": message}]
    for index, (start, deltas, _) in enumerate(blocks):
        content.append({"type": "content_block_start", "index": index, "content_block": start})
        content += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        content.append({"type": "content_block_stop", "index": index})
    stop = {
        "stop_reason": speech.stop("end_turn", "tool_use", "max_tokens", "refusal"),
        "stop_sequence": None,
    }
    spent = {"output_tokens": OUTPUT_TOKENS}
    return Rendering(
        content,
        [{"type": "message_delta", "delta": stop, "usage": spent}, {"type": "message_stop"}],
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
        message | stop | {"content": [start | rest for start, _, rest in blocks], "usage": usage | spent},
    )


def _response_items(speech):
    """Each output item as it starts, its events, and what it ends with."""
    if speech.thinking:
        events = [
            {"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": speech.thinking}
        ]
        rest = {
            "summary": [{"type": "summary_text", "text": speech.thinking}],
            "encrypted_content": SIGNATURE,
        }
        yield {"type": "reasoning", "id": "rs_1", "summary": []}, events, rest
    if speech.text:
        part = {"type": "output_text", "text": "", "annotations": []}
        events = [{"type": "response.content_part.added", "content_index": 0, "part": part}]
        events += [
            {"type": "response.output_text.delta", "content_index": 0, "delta": piece, "logprobs": []}
            for piece in speech.pieces()
        ]
        start = {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "in_progress",
            "content": [],
        }
        start["phase"] = "commentary" if speech.calls else "final_answer"
        yield start, events, {"status": "completed", "content": [part | {"text": speech.text}]}
    for id, name, arguments in speech.calls:
        start = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": ""}
        events = [{"type": "response.function_call_arguments.delta", "delta": _json(arguments)}]
        yield start, events, {"status": "completed", "arguments": _json(arguments)}


def responses(speech):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": speech.model, "output": []}
    response |= {"status": "in_progress", "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    content, output = [{"type": "response.created", "response": response}], []
    for index, (start, events, rest) in enumerate(_response_items(speech)):
        output.append(start | rest)
        content.append({"type": "response.output_item.added", "output_index": index, "item": start})
        content += [event | {"output_index": index, "item_id": start["id"]} for event in events]
        content.append({"type": "response.output_item.done", "output_index": index, "item": output[-1]})
    usage = {
        "input_tokens": INPUT_TOKENS,
        "input_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": THINKING_TOKENS},
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    whole = response | {"status": "completed", "output": output, "usage": usage}
    if reason := speech.stop(None, None, "max_output_tokens", "content_filter"):
        whole |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    last = {"sequence_number": len(content)}
    return Rendering(
        [event | {"sequence_number": number} for number, event in enumerate(content)],
        [{"type": f"response.{whole['status']}", "response": whole} | last],
        {"type": "error", "code": "server_error", "message": "Overloaded", "param": None} | last,
        whole,
    )


def chat(speech):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": speech.model}

    def chunk(delta, finish_reason=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    message = {"role": "assistant", "content": speech.text}
    deltas = [{"role": "assistant", "content": ""}]
    if speech.thinking:
        message["reasoning_content"] = speech.thinking
        deltas.append({"reasoning_content": speech.thinking})
    deltas += [{"content": piece} for piece in speech.pieces()]
    for index, (id, name, arguments) in enumerate(speech.calls):
        call = {"id": id, "type": "function", "extra_content": {"google": {"thought_signature": SIGNATURE}}}
        first, second = _halves(_json(arguments))
        deltas.append(
            {"tool_calls": [call | {"index": index, "function": {"name": name, "arguments": first}}]}
        )
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
        call["function"] = {"name": name, "arguments": first + second}
        message.setdefault("tool_calls", []).append(call)
    stop = speech.stop("stop", "tool_calls", "length", "content_filter")
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return Rendering(
        [chunk(delta) for delta in deltas],
        [chunk({}, stop), head | {"choices": [], "usage": usage}, "[DONE]"],
        {"error": {"type": "server_error", "message": "Overloaded"}},
        head | {"object": "chat.completion", "choices": [choice], "usage": usage},
    )


def gemini(speech):
    def chunk(parts, **rest):
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}, **rest}
        return {"candidates": [candidate], "modelVersion": speech.model}

    parts = [{"text": speech.thinking, "thought": True}] if speech.thinking else []
    parts += [{"text": piece} for piece in speech.pieces()]
    parts += [
        {"functionCall": {"id": id, "name": name, "args": arguments}, "thoughtSignature": SIGNATURE}
        for id, name, arguments in speech.calls
    ]
    stop = speech.stop("STOP", "STOP", "MAX_TOKENS", "SAFETY")
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS - THINKING_TOKENS,
        "thoughtsTokenCount": THINKING_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return Rendering(
        [chunk([part]) for part in parts],
        [chunk([{"text": ""}], finishReason=stop) | {"usageMetadata": usage}],
        {"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}},
        chunk(parts, finishReason=stop) | {"usageMetadata": usage},
    )


WIRES = {"messages": messages, "responses": responses, "chat": chat, "gemini": gemini}
