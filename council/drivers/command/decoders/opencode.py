"""`opencode run --format json`. A run is a series of steps, with no terminal event of its own."""

from council.core.calls import Usage
from council.drivers.command.decoders.base import Event, EventDecoder, count, dollars, reason_for


class Opencode(EventDecoder):
    def handle(self, event: Event) -> None:
        match event:
            case {"type": "step_start"}:
                self.reply.ended = False
                self.doing("thinking")
            case {"type": "text", "part": {"text": str(text)}}:
                self.say(f"{text}\n")
            case {"type": "tool_use", "part": {"tool": str(name), "state": dict(state)}}:
                self.use_tool(name, state.get("input"))
            case {"type": "step_finish", "part": dict(step)}:
                self._add_usage(step)
                self._finish(step.get("reason"))
            case {"type": "error", "error": {"data": {"message": message} as details}}:
                status = details.get("statusCode")
                self.fail(reason_for(status), f"HTTP {status}: {message}" if status else message)
            case {"type": "error"}:
                self.fail(None, event.get("error"))

    def _finish(self, reason: object) -> None:
        match reason:
            case "tool-calls":
                pass
            case "stop" | "length":
                self.end(reason)
            case "content-filter":
                self.end(reason)
                self.fail("refused", "The provider's content filter blocked the answer.")
            case _:  # opencode would now send the request again, several times a second and without end
                self.give_up("truncated", f"The model's stream ended with no finish reason ({reason}).")

    def _add_usage(self, step: Event) -> None:
        tokens = step.get("tokens")
        if not isinstance(tokens, dict) or not count(tokens, "input", "output"):  # a cut stream has no count
            return
        cache, so_far = tokens.get("cache"), self.reply.usage or Usage()
        self.reply.usage = Usage(
            input_tokens=so_far.input_tokens + count(tokens, "input") + count(cache, "read", "write"),
            cache_read_tokens=so_far.cache_read_tokens + count(cache, "read"),
            cache_write_tokens=so_far.cache_write_tokens + count(cache, "write"),
            output_tokens=so_far.output_tokens + count(tokens, "output", "reasoning"),
            cost_usd=dollars((so_far.cost_usd or 0) + (dollars(step.get("cost")) or 0)),
        )
