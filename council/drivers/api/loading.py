"""Loading an SDK takes up to two seconds, so it happens off the event loop, while other seats stream."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from council.core.calls import Call, Fault
from council.core.seat import Seat
from council.drivers.api.conversation import Wire
from council.drivers.api.faults import Failure
from council.drivers.imports import import_large

# A thread of its own, so that seats that wait for an import do not fill the loop's pool.
_LOADER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="council-sdk")


async def open_wire(call: Call, key: str | None) -> Wire:
    return await asyncio.get_running_loop().run_in_executor(_LOADER, _open, call, key)


def _open(call: Call, key: str | None) -> Wire:
    module = import_large(f"{__package__}.wires.{_wire_name(call.seat)}")
    try:
        wire: Wire = module.Client(call, key)
    except Exception as error:  # a bad base URL, proxy or certificate file; each library has its own class
        raise Failure(Fault("crashed", f"cannot set up the client: {error}", permanent=True)) from error
    return wire


def _wire_name(seat: Seat) -> str:
    if seat.kind == "openai":
        return seat.api or ("chat" if seat.base_url else "responses")
    return "messages" if seat.kind == "anthropic" else "gemini"
