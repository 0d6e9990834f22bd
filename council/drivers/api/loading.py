"""Loading an SDK takes up to two seconds, so it happens off the event loop, while other seats stream."""

import asyncio
import gc
import importlib
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

from council.core.calls import Call, Fault
from council.core.seat import Seat
from council.drivers.api.conversation import Wire
from council.drivers.api.faults import Failure

# One thread: imports side by side would only share the GIL, and all would finish last.
_LOADER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="council-sdk")


async def open_wire(call: Call, key: str | None) -> Wire:
    return await asyncio.get_running_loop().run_in_executor(_LOADER, _open, call, key)


def _open(call: Call, key: str | None) -> Wire:
    module = _import(f"{__package__}.wires.{_wire_name(call.seat)}")
    try:
        wire: Wire = module.Client(call, key)
    except Exception as error:  # a bad base URL, proxy or certificate file; each library has its own class
        raise Failure(Fault("crashed", f"cannot set up the client: {error}", permanent=True)) from error
    return wire


def _wire_name(seat: Seat) -> str:
    if seat.kind == "openai":
        return seat.api or ("chat" if seat.base_url else "responses")
    return "messages" if seat.kind == "anthropic" else "gemini"


def _import(name: str) -> ModuleType:
    """An SDK defines thousands of classes that live for good. Collecting them is a quarter of its import."""
    if name in sys.modules or not gc.isenabled():
        return importlib.import_module(name)
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()
