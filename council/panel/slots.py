"""`max_parallel` across processes. A slot is a file lock, so a holder that crashes frees it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any

from council.config.places import data_folder
from council.core.errors import Unavailable
from council.core.seat import Seat
from council.store.folders import make_private

PARTS_AT_ONCE = 4  # within one run, for a seat with no `max_parallel`

_POLL_SECONDS = 0.1


@contextlib.asynccontextmanager
async def slot(seat: Seat, stop: "asyncio.Future[Any]") -> AsyncIterator[None]:
    """Wait for a free slot, or until `stop` is done."""
    with contextlib.ExitStack() as held:
        while seat.max_parallel and not stop.done() and not _take(seat.name, seat.max_parallel, held):
            await asyncio.wait([stop], timeout=_POLL_SECONDS)
        yield


def _take(seat: str, slots: int, held: contextlib.ExitStack) -> bool:
    import filelock

    folder = data_folder() / "slots"
    for number in range(slots):
        try:
            make_private(folder)
            held.enter_context(filelock.FileLock(folder / f"{seat}.{number}.lock", timeout=0))
        except filelock.Timeout:
            continue
        except OSError as error:
            raise Unavailable(
                f"Cannot take a max_parallel slot in {folder}: {error.strerror}.",
                "Make that folder writable, or set XDG_DATA_HOME.",
            ) from None
        return True
    return False
