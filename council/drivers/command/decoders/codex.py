"""`codex exec --json`."""

from typing import ClassVar

from council.core.calls import Usage
from council.drivers.command.decoders.base import Event, EventDecoder, count


class Codex(EventDecoder):
    phrases: ClassVar = {
        "reason: max_output_tokens": "truncated",
        "reason: content_filter": "refused",
        "stream closed before response.completed": "truncated",
        "experiencing high demand": "server_error",
    }

    def handle(self, event: Event) -> None:
        match event:
            case {"type": "turn.started"}:
                self.reply.ended = False
                self.doing("thinking")
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                self.doing(f"running {command.partition(' -lc ')[2] or command}")
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self.say(f"{text}\n")
            case {"type": "error", "message": str(message)} if message.startswith("Reconnecting"):
                self.doing("retrying")
            case {"type": "turn.failed"}:
                error = event.get("error")
                self.end("failed")
                self.fail(None, error.get("message", error) if isinstance(error, dict) else error)
            case {"type": "turn.completed"}:
                self.end("completed")
                if usage := event.get("usage"):
                    self.reply.usage = Usage(
                        input_tokens=count(usage, "input_tokens"),
                        cache_read_tokens=count(usage, "cached_input_tokens"),
                        cache_write_tokens=count(usage, "cache_write_input_tokens"),
                        output_tokens=count(usage, "output_tokens"),
                    )
