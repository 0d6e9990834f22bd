"""OpenAI's Responses API."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field, structs

from council.core.calls import Call, Usage
from council.drivers.api import tools
from council.drivers.api.faults import Failure, refusal, stream_fault
from council.drivers.api.turn import ToolCall, Turn
from council.drivers.api.wires.openai_base import Cache, OpenAIClient, strict_schema
from council.drivers.api.wires.reading import Json, decode, read


class Part(Struct):
    text: str = ""
    refusal: str | None = None


class Item(Struct):
    type: str = ""
    phase: str | None = None
    content: list[Part] | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None


class Counts(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: Cache | None = None


class Details(Struct):
    reason: str | None = None


class Response(Struct):
    status: str | None = None
    model: str | None = None
    usage: Counts | None = None
    incomplete_details: Details | None = None
    error: Any = None


class Event(Struct):
    type: str
    output_index: int = 0
    delta: Any = None
    item: Json = {}
    response: Response = field(default_factory=Response)


class Client(OpenAIClient):
    def __init__(self, call: Call, key: str | None) -> None:
        super().__init__(call, key, _settings(call))
        self._input: list[Json] = [{"role": "user", "content": call.prompt}]

    async def ask(self, turn: Turn) -> None:
        output = Output(turn)
        await read(self._stream("/responses", input=self._input), output.take)
        self._input += output.items
        if output.refused is not None:
            raise refusal(output.refused)

    def add_results(self, results: Sequence[tools.Result]) -> None:
        self._input += [
            {"type": "function_call_output", "call_id": result.call.id, "output": result.text}
            for result in results
        ]


class Output:
    """Keeps every finished item: nothing is stored at the far end, so encrypted reasoning must go back."""

    def __init__(self, turn: Turn) -> None:
        self.items: list[Json] = []
        self.refused: str | None = None
        self._turn = turn
        self._commentary: set[int] = set()
        self._streamed: set[int] = set()

    def take(self, data: object) -> bool:
        event = decode(data, Event)
        match event.type:
            case "response.output_item.added":
                self._begin(event.output_index, decode(event.item, Item))
            case "response.output_text.delta":
                self._write(event.output_index, decode(event.delta, str))
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._turn.think(decode(event.delta, str))
            case "response.refusal.delta":
                self.refused = (self.refused or "") + decode(event.delta, str)
            case "response.output_item.done":
                self.items.append(event.item)
                self._finish(event.output_index, decode(event.item, Item))
            case "response.completed" | "response.incomplete" | "response.failed":
                self._end(event.type.removeprefix("response."), event.response)
            case "error":
                raise Failure(stream_fault(data))
        return self._turn.ended

    def _begin(self, index: int, item: Item) -> None:
        if item.type == "reasoning":
            self._turn.think()
        if item.phase == "commentary":
            self._commentary.add(index)

    def _write(self, index: int, text: str) -> None:
        self._streamed.add(index)
        if index in self._commentary:
            self._turn.comment(text)
        else:
            self._turn.say(text)

    def _finish(self, index: int, item: Item) -> None:
        if item.type == "function_call":
            self._turn.calls.append(ToolCall(item.call_id or "", item.name or "", item.arguments or ""))
        elif item.type == "message":
            parts = item.content or []
            self.refused = next((part.refusal for part in parts if part.refusal is not None), self.refused)
            if index not in self._streamed:  # some servers send no deltas
                self._begin(index, item)
                self._write(index, "".join(part.text for part in parts))

    def _end(self, ending: str, response: Response) -> None:
        if counts := response.usage:
            cache = counts.input_tokens_details or Cache()
            self._turn.count(
                Usage(
                    input_tokens=counts.input_tokens,
                    cache_read_tokens=cache.cached_tokens or 0,
                    cache_write_tokens=cache.cache_write_tokens or 0,
                    output_tokens=counts.output_tokens,
                    model=response.model,
                )
            )
        if ending == "failed" or response.error:
            raise Failure(stream_fault(response.error))
        # The event's name and the status in it must both say "completed".
        status = (response.status or ending) if ending == "completed" else ending
        self._turn.end((response.incomplete_details or Details()).reason or status)


def _settings(call: Call) -> Json:
    seat = call.seat
    settings: Json = {"store": False}  # or OpenAI keeps the diff for 30 days
    if seat.structured_output:
        settings["text"] = {"format": {"type": "json_schema", **strict_schema(call)}}
    if seat.effort:
        settings["reasoning"] = {"effort": seat.effort}
    if seat.max_output_tokens:
        settings["max_output_tokens"] = seat.max_output_tokens
    if call.tree is not None:
        settings["include"] = ["reasoning.encrypted_content"]
        settings["tools"] = [
            {"type": "function", "strict": False, **structs.asdict(tool)} for tool in tools.wording().tools
        ]
    return settings
