"""Importing the large libraries that only some seats need, from any thread."""

import functools
import gc
import importlib
import sys
import threading
from types import ModuleType
from typing import cast

# They all import pydantic, and two threads that do so at once may each get half of it.
_ONE_AT_A_TIME = threading.Lock()


@functools.cache
def import_large(name: str) -> ModuleType:
    """Each defines thousands of classes that live for good, and trying to collect them slows the import."""
    with _ONE_AT_A_TIME:
        # httpx loads its own command line, and with it rich and pygments, unless that cannot be imported.
        sys.modules.setdefault("httpx._main", cast(ModuleType, None))
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return importlib.import_module(name)
        finally:
            gc.freeze()
            if was_collecting:
                gc.enable()
