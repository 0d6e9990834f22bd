"""`agy --output-format stream-json`, written from its documentation and never run against the real one."""

import json
import re

from council.core.calls import Usage
from council.drivers.command.decoders.base import Event, EventDecoder, count

_TIMEOUT = "[agy] print timeout after"
_ERROR = re.compile(r"^AGY_ERROR: (.*)\n", re.MULTILINE)


class Agy(EventDecoder):
    expands_mentions = True

    def frame(self, prompt: str, argv: list[str]) -> str:
        if not re.search(r"--input-format[ =]stream-json", " ".join(argv)):
            return prompt
        return json.dumps({"event": "user", "message": {"content": prompt}}) + "\n"

    def feed(self, data: bytes, *, stderr: bool = False) -> None:
        if stderr:
            recent = self.reply.stderr + data.decode(errors="replace")
            if _TIMEOUT in recent:  # in some versions the only sign: the status is SUCCESS
                self.fail("truncated", "agy stopped at its own --print-timeout.")
            elif error := _ERROR.search(recent):
                self.fail(None, error[1])
        super().feed(data, stderr=stderr)

    def handle(self, event: Event) -> None:
        match event:
            case {"event": "init"}:
                self.doing("thinking")
            case {"step_update": {"step_type": "agent_response", "text_delta": str(text)}}:
                self.say(text)
            case {"step_update": {"step_type": "tool", "tool_name": str(name)}}:
                self.doing(f"using {name}")
            case {"event": "result", "result": dict(result)}:
                self._result(result)

    def _result(self, result: Event) -> None:
        self.end(result.get("status"))
        self.say_once(result.get("response"))
        self.say_once(result.get("structured_output"))
        if usage := result.get("usage"):
            self.reply.usage = Usage(
                input_tokens=count(usage, "input_tokens", "cache_read_tokens"),
                cache_read_tokens=count(usage, "cache_read_tokens"),
                output_tokens=count(usage, "output_tokens"),
            )
        if error := result.get("error"):
            self.fail(None, error)
        elif early := result.get("finished_reason"):
            self.fail("truncated", f"agy ended early: {early}")
        elif denied := result.get("denied_actions"):
            self.fail("incomplete", f"agy was denied a tool that it asked for: {denied}")
