"""Chat Completions, as OpenAI and the many compatible servers speak it."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, structs

from council.core.calls import Call, Usage
from council.drivers.api import tools
from council.drivers.api.faults import refusal
from council.drivers.api.turn import ToolCall, Turn
from council.drivers.api.wires.openai_base import Cache, OpenAIClient, strict_schema
from council.drivers.api.wires.reading import Json, decode, read


class Function(Struct):
    name: str | None = None
    arguments: str | None = None


class CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class Delta(Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[Json] | None = None
    tool_calls: list[Json] | None = None


class Choice(Struct):
    delta: Delta | None = None
    finish_reason: str | None = None


class Counts(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: Cache | None = None
    cost: Any = None  # dollars at OpenRouter; other things elsewhere


class Chunk(Struct):
    model: str | None = None
    choices: list[Choice] | None = None
    usage: Counts | None = None


class Client(OpenAIClient):
    def __init__(self, call: Call, key: str | None) -> None:
        super().__init__(call, key, _settings(call))
        self._messages: list[Json] = [{"role": "user", "content": call.prompt}]

    async def ask(self, turn: Turn) -> None:
        message = Message(turn)
        await read(self._stream("/chat/completions", messages=self._messages), message.take)
        if refused := message.joined("refusal"):
            raise refusal(refused)
        self._messages.append(message.whole())

    def add_results(self, results: Sequence[tools.Result]) -> None:
        self._messages += [
            {"role": "tool", "tool_call_id": result.call.id, "content": result.text} for result in results
        ]


class Message:
    """Puts the deltas together again, with the reasoning and signatures that some servers want back."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._deltas: list[Delta] = []
        self._calls: list[Json] = []
        self._by_index: dict[int | None, Json] = {}

    def take(self, data: object) -> bool:
        chunk = decode(data, Chunk)
        if chunk.usage:
            self._turn.count(_usage(chunk.usage, chunk.model))
        for choice in (chunk.choices or [])[:1]:
            if choice.delta:
                self._add(choice.delta)
            if choice.finish_reason and self._turn.stop_reason in (None, "stop"):  # none undoes a bad ending
                self._turn.end(choice.finish_reason)
        return False  # the usage comes after the finish reason

    def joined(self, name: str) -> str:
        return "".join(getattr(delta, name) or "" for delta in self._deltas)

    def whole(self) -> Json:
        """The finished message. Its tool calls are reported to the turn."""
        self._turn.calls += [ToolCall(call["id"], **call["function"]) for call in self._calls]
        reasoning = {
            "reasoning": self.joined("reasoning"),
            "reasoning_content": self.joined("reasoning_content"),
            "reasoning_details": [
                detail for delta in self._deltas for detail in delta.reasoning_details or []
            ],
        }
        message = {"role": "assistant", "content": self.joined("content") or None, "tool_calls": self._calls}
        return message | {name: value for name, value in reasoning.items() if value}

    def _add(self, delta: Delta) -> None:
        self._deltas.append(delta)
        if thought := delta.reasoning_content or delta.reasoning:
            self._turn.think(thought)
        self._turn.say(delta.content or "")
        for piece in delta.tool_calls or []:
            self._add_to_call(piece)

    def _add_to_call(self, piece: Json) -> None:
        delta = decode(piece, CallDelta)
        call = self._by_index.get(delta.index)
        if call is None or (delta.id and delta.id != call["id"]):  # some servers give all calls one index
            call = {"id": delta.id or f"call_{len(self._calls)}", "type": "function"}
            call["function"] = {"name": "", "arguments": ""}
            self._by_index[delta.index] = call
            self._calls.append(call)
        call |= {name: value for name, value in piece.items() if name not in call and name != "index"}
        if delta.function:
            call["function"]["name"] = delta.function.name or call["function"]["name"]
            call["function"]["arguments"] += delta.function.arguments or ""


def _usage(counts: Counts, model: str | None) -> Usage:
    cache = counts.prompt_tokens_details or Cache()
    sent = counts.prompt_tokens or 0
    return Usage(
        input_tokens=sent,
        cache_read_tokens=cache.cached_tokens or 0,
        cache_write_tokens=cache.cache_write_tokens or 0,
        # Some servers count thinking only in the total.
        output_tokens=max(counts.completion_tokens or 0, (counts.total_tokens or 0) - sent),
        cost_usd=counts.cost if isinstance(counts.cost, int | float) and counts.cost >= 0 else None,
        model=model,
    )


def _settings(call: Call) -> Json:
    seat = call.seat
    settings: Json = {"stream_options": {"include_usage": True}}
    if seat.structured_output:
        settings["response_format"] = {"type": "json_schema", "json_schema": strict_schema(call)}
    if seat.effort:
        settings["reasoning_effort"] = seat.effort
    if seat.max_output_tokens:  # OpenAI refuses the old name, and Ollama ignores the new one
        settings["max_tokens" if seat.base_url else "max_completion_tokens"] = seat.max_output_tokens
    if call.tree is not None:
        settings["tools"] = [
            {"type": "function", "function": structs.asdict(tool)} for tool in tools.wording().tools
        ]
    return settings
