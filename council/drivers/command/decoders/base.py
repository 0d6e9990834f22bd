"""What all decoders share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from council.core.calls import Fault, Reason, Reply, Tap, Usage

Event = dict[str, Any]

_STDERR_TAIL = 16_384


class Decoder:
    """Turns a program's output into a reply. This one takes stdout as it is."""

    expands_mentions: ClassVar[bool] = False  # the program reads `@path` in a prompt as a file to attach

    def __init__(self, reply: Reply, tap: Tap, folder: Path) -> None:
        self.reply, self.tap, self.folder = reply, tap, folder
        self.gave_up = False  # letting the program run on can only cost time and money
        self._stdout, self._stderr = bytearray(), b""

    def switches(self) -> dict[str, str]:
        """Variables that the program must have, whoever wrote its command line."""
        return {}

    def frame(self, prompt: str, argv: list[str]) -> str:
        """The prompt as the program wants it on stdin."""
        return prompt

    def feed(self, data: bytes, *, stderr: bool = False) -> None:
        if stderr:
            self._stderr = (self._stderr + data)[-_STDERR_TAIL:]
            self.reply.stderr = self._stderr.decode(errors="replace")
        else:
            self._stdout += data

    def close(self) -> None:
        self.reply.text = self._stdout.decode("utf-8-sig", errors="replace")
        self.reply.ended = self.reply.exit_code is not None

    def read_logs(self) -> None:
        """After the exit, and in a thread: whatever the program tells only to a file."""


class EventDecoder(Decoder, ABC):
    """For a program that prints one JSON object a line.

    The answer is all that the model said, not its last message, since any of them may hold a finding.
    """

    phrases: ClassVar[dict[str, Reason]] = {}  # the program's own fixed words for a way of failing

    def __init__(self, reply: Reply, tap: Tap, folder: Path) -> None:
        super().__init__(reply, tap, folder)
        self.said: list[str] = []
        self._stray = bytearray()  # the first lines that were not events
        self._saw_event = False
        self._last_words = "\n"

    @abstractmethod
    def handle(self, event: Event) -> None: ...

    def feed(self, data: bytes, *, stderr: bool = False) -> None:
        super().feed(data, stderr=stderr)
        if not stderr and b"\n" in data:
            *lines, self._stdout = self._stdout.split(b"\n")
            for line in lines:
                self._take(line)

    def close(self) -> None:
        self._take(self._stdout)
        # A JavaScript CLI can split a surrogate pair between two events.
        said = "".join(self.said).encode("utf-16-le", "surrogatepass")
        self.reply.text = said.decode("utf-16-le", "replace").strip()
        if not self._saw_event and (stray := self._stray.decode(errors="replace").strip()):
            self.fail(None, stray)  # usage text, say: evidence, and never an answer

    def say(self, text: str) -> None:
        self.said.append(text)
        if text.strip() or not self._last_words.endswith("\n"):
            self._tell(text)

    def doing(self, activity: str) -> None:
        self.tap.activity(activity)
        heading = f"[{' '.join(activity.split())}]\n"
        if not self._last_words.endswith(heading):
            self._tell(heading if self._last_words.endswith("\n") else f"\n{heading}")

    def say_once(self, answer: object) -> None:
        """The terminal event's copy of the answer, unless the stream has already carried it."""
        text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        if answer is not None and text.strip() not in "".join(self.said):
            self.say(f"\n{text}")

    def end(self, stop_reason: object) -> None:
        self.reply.ended = True
        self.reply.stop_reason = stop_reason if isinstance(stop_reason, str) else "unknown"

    def fail(self, reason: Reason | None, message: object) -> None:
        """The first fault stands, since later ones follow from it."""
        text = str(message)
        reason = reason or next((named for phrase, named in self.phrases.items() if phrase in text), None)
        self.reply.fault = self.reply.fault or Fault(reason, text)

    def give_up(self, reason: Reason, message: str) -> None:
        self.fail(reason, message)
        self.gave_up = True

    def use_tool(self, name: str, inputs: object) -> None:
        match inputs:
            case {"pattern": str(pattern)}:
                self.doing(f"searching for {pattern}")
            case {"file_path": str(path)} | {"filePath": str(path)} | {"target_file": str(path)}:
                file = Path(path)
                inside = file.is_relative_to(self.folder)
                self.doing(f"reading {file.relative_to(self.folder).as_posix() if inside else path}")
            case _:
                self.doing(f"using {name}")

    def _tell(self, words: str) -> None:
        if words:
            self._last_words = words
            self.tap.words(words)

    def _take(self, line: bytearray) -> None:
        if self.gave_up:
            return
        text = line.decode("utf-8-sig", errors="replace").strip()
        try:
            event = json.loads(text)
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict):
            self._saw_event = True
            self.handle(event)
        elif text.startswith('{"'):  # what it held is unknown, and may have been a finding
            self.fail("truncated", f"An event was cut short: {text[:200]}")
        elif len(self._stray) < _STDERR_TAIL:
            self._stray += line[:_STDERR_TAIL] + b"\n"


def count(figures: object, *keys: str) -> int:
    """The sum of those token counts that are present."""
    values = (figures.get(key) for key in keys) if isinstance(figures, Mapping) else ()
    return sum(value for value in values if isinstance(value, int))


def dollars(figure: object) -> float | None:
    """A CLI reports 0 for a model that it has no price for, and unknown is not free."""
    return float(figure) if isinstance(figure, int | float) and figure > 0 else None


def busiest(models: object, key: str) -> str | None:
    """Of the models that a CLI reports on, the one that wrote most; the others route and make titles."""
    if not isinstance(models, dict):
        return None
    return max(models, key=lambda name: count(models[name], key), default=None)


def reason_for(http_status: object) -> Reason | None:
    """None where only the message can tell, as with a 429, which may be a rate limit or a spent quota."""
    match http_status:
        case 401 | 403:
            return "auth"
        case 402:
            return "quota"
        case 413:
            return "prompt_too_large"
        case int() if http_status >= 500:
            return "server_error"
    return None


def run_usage(event: Event) -> Usage | None:
    """The totals of a terminal event, as both claude and grok write them."""
    if not (usage := event.get("usage")):
        return None
    return Usage(
        input_tokens=count(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        cache_read_tokens=count(usage, "cache_read_input_tokens"),
        cache_write_tokens=count(usage, "cache_creation_input_tokens"),
        output_tokens=count(usage, "output_tokens"),
        cost_usd=dollars(event.get("total_cost_usd")),
        model=busiest(event.get("modelUsage"), "outputTokens"),
    )
