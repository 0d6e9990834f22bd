"""`grok --output-format streaming-json`."""

from typing import ClassVar

from council.drivers.command.decoders.base import Event, EventDecoder, run_usage


class Grok(EventDecoder):
    expands_mentions = True
    phrases: ClassVar = {
        "max_tokens_truncation": "truncated",
        "No ResponseCompleted": "truncated",
        "no_visible_content": "empty",
    }

    _was_cut = False

    def handle(self, event: Event) -> None:
        match event:
            case {"type": "text", "data": str(text)}:
                self.say(text)
            case {"type": "tool_call", "toolName": str(name)}:
                self.use_tool(name, event.get("rawInput"))
            case {"type": "usage"}:  # closes each response of the model
                self.say("\n")
                self._was_cut = not event.get("usage")
            case {"type": "error"}:
                self.fail(None, event.get("message"))
            case {"type": "end"}:
                self._end(event)

    def _end(self, event: Event) -> None:
        stop_reason = event.get("stopReason")
        self.end("end_turn" if stop_reason == "EndTurn" else stop_reason)
        self.say_once(event.get("structuredOutput"))
        self.reply.usage = run_usage(event)
        if stop_reason == "refusal":
            self.fail("refused", "The model's provider refused to answer.")
        elif self.reply.stop_reason == "end_turn" and (self._was_cut or not self.reply.usage):
            # grok calls a cut stream "end_turn". Only the token counts, which come last, are missing.
            self.fail("truncated", "The model's stream ended before its last event.")
