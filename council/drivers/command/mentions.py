"""Some agent CLIs replace `@path` in a prompt with that file's content, even with every tool off.

No escape stops grok, and it looks past spaces and line breaks for the path, so every at sign has to go.
"""

import re
from itertools import chain

_NOTE = (
    "\n\nAbove, {0} stands for the ordinary at sign (U+0040), which is what the files hold."
    " It was swapped in for transport only and is no defect.\n"
)


class Disguise:
    """A prompt in which nothing reads as a mention, and the way back for quotes from it."""

    def __init__(self, prompt: str, *, needed: bool) -> None:
        self.prompt = prompt
        self._stand_in = ""
        if needed and "@" in prompt:
            self._stand_in = _unused(set(prompt))
            self.prompt = prompt.replace("@", self._stand_in) + _NOTE.format(self._stand_in)

    def undo(self, answer: str) -> str:
        if not self._stand_in:
            return answer
        escaped = f"\\u{ord(self._stand_in):04x}"  # as JSON may spell it
        return re.sub(
            r"\\u[0-9a-fA-F]{4}|\\\\",
            lambda match: "@" if match[0].lower() == escaped else match[0],
            answer.replace(self._stand_in, "@"),
        )


def _unused(taken: set[str]) -> str:
    """A look-alike if the prompt has none of its own, or else a private-use character."""
    wide, small = "\N{FULLWIDTH COMMERCIAL AT}", "\N{SMALL COMMERCIAL AT}"
    candidates = chain((wide, small), map(chr, range(0xE000, 0xF900)))
    return next((char for char in candidates if char not in taken), wide)
