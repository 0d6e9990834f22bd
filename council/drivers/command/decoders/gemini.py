"""`gemini -o stream-json`.

Its stream reports success when a token cap or a filter stops the model in mid-answer. The finish reason
shows only in its telemetry, which is therefore sent to a scratch file.
"""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from council.core.calls import Usage
from council.drivers.command.decoders.base import Event, EventDecoder, busiest, count


class Gemini(EventDecoder):
    expands_mentions = True
    phrases: ClassVar = {
        "without a finish reason": "truncated",
        "returned an empty response": "empty",
        "response was blocked": "refused",
        "Loop detected": "incomplete",
        "Maximum session turns": "incomplete",
    }

    @property
    def _telemetry(self) -> Path:
        return self.folder.with_name("telemetry.json")

    def switches(self) -> dict[str, str]:
        return {
            "GEMINI_TELEMETRY_ENABLED": "true",
            "GEMINI_TELEMETRY_TARGET": "local",
            "GEMINI_TELEMETRY_OUTFILE": str(self._telemetry),
            "GEMINI_TELEMETRY_LOG_PROMPTS": "false",
        }

    def read_logs(self) -> None:
        finish = "stop"
        for record in _records(self._telemetry):
            match record:
                case {"attributes": {"role": "main", "finish_reasons": [*reasons]}}:
                    finish = next((reason for reason in reasons if reason != "stop"), "stop")
        if finish != "stop":
            self.fail(
                "refused" if finish == "content_filter" else "truncated", f"The model stopped early: {finish}"
            )

    def handle(self, event: Event) -> None:
        match event:
            case {"type": "init"}:
                self.doing("thinking")
            case {"type": "message", "role": "assistant", "content": str(text)}:
                self.say(text)
            case {"type": "tool_use", "tool_name": str(name)}:
                self.say("\n")
                self.use_tool(name, event.get("parameters"))
            case {"type": "error"}:  # a "warning" too: a detected loop ends the run as a success
                self.fail(None, event.get("message"))
            case {"type": "result"}:
                self._result(event)

    def _result(self, event: Event) -> None:
        self.end(event.get("status"))
        match event:
            case {"error": {"message": message}}:
                self.fail(None, message)
        match event:
            case {"stats": dict(stats)}:
                sent = count(stats, "input_tokens")
                self.reply.usage = Usage(
                    input_tokens=sent,
                    cache_read_tokens=count(stats, "cached"),
                    # Thinking shows only in the total.
                    output_tokens=max(count(stats, "output_tokens"), count(stats, "total_tokens") - sent),
                    model=busiest(stats.get("models"), "total_tokens"),
                )


def _records(file: Path) -> Iterator[object]:
    """The indented JSON objects of a file, one at a time."""
    with contextlib.suppress(OSError), file.open("rb") as lines:
        record = bytearray()
        for line in lines:
            record += line
            if line.startswith(b"}"):
                with contextlib.suppress(ValueError):
                    yield json.loads(record)
                record.clear()
