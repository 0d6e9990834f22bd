"""Google's Gemini API."""

import json
import logging
from collections.abc import Sequence
from functools import partial

from google import genai
from google.genai import types

from council.core.calls import Call, Usage
from council.drivers.api import tools
from council.drivers.api.faults import refusal
from council.drivers.api.link import Link
from council.drivers.api.turn import ToolCall, Turn
from council.drivers.api.wires.reading import read

# Without a handler, Python would print the SDK's warning about each tool call over the progress display.
logging.getLogger("google_genai").addHandler(logging.NullHandler())


class Client:
    def __init__(self, call: Call, key: str | None) -> None:
        seat = call.seat
        self._link = Link(seat, key)
        options = types.HttpOptions(base_url=seat.base_url, httpx_async_client=self._link)
        if seat.base_url:
            options.api_version = "v1beta"
        # False keeps the environment from switching a seat's own server to Vertex.
        vertex = False if seat.base_url else None
        self._sdk = genai.Client(api_key=self._link.sdk_key, vertexai=vertex, http_options=options)
        types.GenerateContentResponse.model_rebuild()  # or pydantic would do it on the event loop
        self._model = seat.model or ""
        self._config = _config(call)
        self._contents = [types.Content(role="user", parts=[types.Part(text=call.prompt)])]

    async def ask(self, turn: Turn) -> None:
        parts: list[types.Part] = []
        opening = self._sdk.aio.models.generate_content_stream(
            model=self._model, contents=list(self._contents), config=self._config
        )
        await read(opening, partial(_take, turn, parts))
        # Unchanged, since a function call without its thought signature is refused.
        self._contents.append(types.Content(role="model", parts=parts))

    def add_results(self, results: Sequence[tools.Result]) -> None:
        responses = [
            types.FunctionResponse(
                id=call.id or None, name=call.name, response={"error" if failed else "output": text}
            )
            for call, text, failed in results
        ]
        parts = [types.Part(function_response=response) for response in responses]
        self._contents.append(types.Content(role="user", parts=parts))

    async def close(self) -> None:
        self._sdk.close()
        await self._link.aclose()


def _take(turn: Turn, parts: list[types.Part], chunk: types.GenerateContentResponse) -> bool:
    if chunk.usage_metadata:
        turn.count(_usage(chunk.usage_metadata, chunk.model_version))
    if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
        raise refusal(f"the prompt was blocked ({chunk.prompt_feedback.block_reason.value})")
    for candidate in (chunk.candidates or [])[:1]:
        for part in (candidate.content and candidate.content.parts) or []:
            _take_part(turn, part)
            if part != types.Part(text=""):
                parts.append(part)
        if candidate.finish_reason and turn.stop_reason in (None, "STOP"):  # none undoes a bad ending
            turn.end(candidate.finish_reason.value)
    return False  # the usage may come after the finish reason


def _take_part(turn: Turn, part: types.Part) -> None:
    if call := part.function_call:
        turn.calls.append(ToolCall(call.id or "", call.name or "", json.dumps(call.args or {})))
    elif part.thought:
        turn.think(part.text or "")
    else:
        turn.say(part.text or "")


def _usage(counts: types.GenerateContentResponseUsageMetadata, model: str | None) -> Usage:
    return Usage(
        input_tokens=(counts.prompt_token_count or 0) + (counts.tool_use_prompt_token_count or 0),
        cache_read_tokens=counts.cached_content_token_count or 0,
        output_tokens=(counts.candidates_token_count or 0) + (counts.thoughts_token_count or 0),
        model=model,
    )


def _config(call: Call) -> types.GenerateContentConfig:
    """Gemini caches a repeated prefix unasked."""
    seat = call.seat
    config = types.GenerateContentConfig(
        max_output_tokens=seat.max_output_tokens,
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    if seat.structured_output:
        config.response_mime_type = "application/json"
        config.response_json_schema = dict(call.schema)
    if seat.effort:
        level = types.ThinkingLevel(seat.effort.upper())
        config.thinking_config = types.ThinkingConfig(thinking_level=level, include_thoughts=True)
    if call.tree is not None:
        declarations = [
            types.FunctionDeclaration(
                name=tool.name, description=tool.description, parameters_json_schema=tool.parameters
            )
            for tool in tools.wording().tools
        ]
        config.tools = [types.Tool(function_declarations=declarations)]
    return config
