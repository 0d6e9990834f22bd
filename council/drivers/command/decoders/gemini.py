"""`gemini -o stream-json`. It does not pass on the model's finish reason."""

from council.core.calls import Usage
from council.drivers.command.decoders.base import Event, EventDecoder, busiest, count


class Gemini(EventDecoder):
    expands_mentions = True

    def handle(self, event: Event) -> None:
        match event:
            case {"type": "init"}:
                self.tap.activity("thinking")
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
