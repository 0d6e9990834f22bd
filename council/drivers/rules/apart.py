"""Carries a change to the rules. A parser can crash, or run on without yielding, so it gets its own process."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from council.core.calls import Reply, Tap
from council.core.diff import FileDiff
from council.core.findings import Scan
from council.core.request import own_argv
from council.core.seat import Seat
from council.core.subject import Tree
from council.drivers.command.child import Launch, run
from council.drivers.command.decoders import Decoder
from council.drivers.command.program import CannotStart
from council.drivers.command.waiting import in_thread
from council.drivers.rules import MAX_FILE_BYTES, worker


async def carry(
    files: Sequence[FileDiff], seat: Seat, head: Tree | None, reply: Reply, tap: Tap
) -> Scan | None:
    """None if the scan did not finish. `reply` then tells how it ended."""
    order = await in_thread(lambda: worker.Order(seat, tuple(files), _heads(files, head) if head else None))
    launch = Launch(
        own_argv([], worker.__name__), dict(os.environ), Path.cwd(), msgspec.msgpack.encode(order)
    )
    decoder = Decoder(reply, tap, launch.folder)
    try:
        reply.exit_code = await run(launch, decoder, tap)
        decoder.close()
        return msgspec.json.decode(reply.text, type=Scan) if reply.exit_code == 0 else None
    except CannotStart as refusal:
        reply.fault = refusal.fault
    except msgspec.DecodeError:
        pass
    return None


def _heads(files: Sequence[FileDiff], head: Tree) -> dict[str, bytes]:
    edited = (file.path for file in files if file.hunks and file.status not in ("added", "deleted"))
    contents = ((path, head.read(path)) for path in edited)
    return {path: data for path, data in contents if data is not None and len(data) <= MAX_FILE_BYTES}
