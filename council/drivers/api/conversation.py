"""The loop that all four wires share: ask, run the tools that the model calls, and ask again."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from council.core.calls import Call, Fault, Reply, Tap
from council.core.subject import Tree
from council.drivers.api import tools
from council.drivers.api.faults import Failure
from council.drivers.api.tools import Result
from council.drivers.api.turn import ToolCall, Transcript, Turn

# After any other stop, such as the token cap, a tool call may be half written.
_WAITS_FOR_TOOLS = {"tool_use", "tool_calls", "stop", "completed", "STOP"}


class Wire(Protocol):
    """A conversation in one vendor's format."""

    async def ask(self, turn: Turn) -> None:
        """Stream the model's next message into `turn`, and keep it to be sent back."""

    def add_results(self, results: Sequence[Result]) -> None:
        """Answer the tool calls of the last message."""

    async def close(self) -> None: ...


async def converse(wire: Wire, call: Call, reply: Reply, tap: Tap) -> None:
    transcript = Transcript(tap)
    for turns_left in reversed(range(call.seat.max_turns)):
        turn = Turn(reply, transcript)
        await wire.ask(turn)
        if not (turn.calls and turn.stop_reason in _WAITS_FOR_TOOLS):
            reply.ended, reply.stop_reason = turn.ended, turn.stop_reason
            return
        if call.tree is None:
            raise Failure(Fault("incomplete", "it called a tool instead of answering, and it has none"))
        if turns_left:
            if call.between_turns:
                await call.between_turns()
            results = [await _run(asked, call.tree, transcript) for asked in turn.calls]
            wire.add_results(tools.with_warning(results, turns_left))
    message = f"it was still reading after {call.seat.max_turns} turns; raise max_turns to let it go on"
    raise Failure(Fault("incomplete", message, permanent=True))


async def _run(asked: ToolCall, tree: Tree, transcript: Transcript) -> Result:
    activity = tools.activity(asked)
    transcript.stream(activity, f"{asked.name} {asked.arguments}\n")
    result = await asyncio.to_thread(tools.run, asked, tree)
    transcript.stream(
        activity, f"-> {result.text if result.failed else f'{len(result.text):,} characters'}\n"
    )
    return result
