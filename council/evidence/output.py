"""Collects what a child process prints, up to a limit."""

import asyncio
import re
from functools import partial

from council.core.calls import MAX_OUTPUT_BYTES, Tap
from council.evidence.limits import Limits
from council.process import child
from council.process.processes import started_by
from council.process.waiting import uninterrupted

NOT_FOUND = 127  # a shell's exit code for a program that is not there

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Output:
    """One process's output. Its first `room` bytes also go to the transcript."""

    def __init__(self, tap: Tap, room: int) -> None:
        self.data = bytearray()
        self.gave_up = False
        self._tap, self._room = tap, room

    async def collect(self, launch: child.Launch, limits: Limits | None = None) -> int | None:
        """Run the process and return its exit code, or None if it printed too much and was stopped."""
        tap = _ProcessesOnly(self._tap, limits)
        try:
            return await child.run(launch, self, tap)
        except child.CannotStart as refusal:
            self.feed(refusal.fault.message.encode(errors="replace"))
            return NOT_FOUND
        finally:
            if tap.watching:
                tap.watching.cancel()
                await uninterrupted(asyncio.wait([tap.watching]))

    def feed(self, data: bytes, *, stderr: bool = False) -> None:
        shown = data[: max(self._room - len(self.data), 0)]
        if shown:
            self._tap.output(shown)
        self.data += data
        self.gave_up = len(self.data) > MAX_OUTPUT_BYTES

    def text(self) -> str:
        return _COLOUR.sub("", self.data.decode(errors="replace"))


class _ProcessesOnly:
    """A tap that passes on which process was started, and nothing that it prints. It has the process watched."""

    def __init__(self, tap: Tap, limits: Limits | None) -> None:
        self.watching: asyncio.Task[None] | None = None
        self._tap, self._limits = tap, limits

    def spawned(self, pid: int, started: float, token: str) -> None:
        self._tap.spawned(pid, started, token)
        if self._limits:
            self.watching = asyncio.create_task(self._limits.watch(partial(started_by, pid, started, token)))

    def output(self, data: bytes, *, stderr: bool = False) -> None: ...
    def words(self, text: str) -> None: ...
    def activity(self, text: str) -> None: ...
