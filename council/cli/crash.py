"""A bug in council: one line for the user, and the traceback in a file."""

import sys
import traceback

from council import __version__
from council.config.places import data_folder
from council.core.masks import Masks
from council.store.folders import make_private


def report_crash(error: Exception) -> str:
    """Write the traceback to the crash log, and return what to tell the user. Secrets are masked in both."""
    mask = Masks([]).text
    headline = mask(f"council: this is a bug in council, and no verdict: {type(error).__name__}: {error}")
    details = mask(
        f"council {__version__}, Python {sys.version}\n{''.join(traceback.format_exception(error))}"
    )
    log = data_folder() / "crash.log"
    try:
        make_private(log.parent)
        log.write_text(details, encoding="utf-8")
    except OSError:
        return f"{headline}\n{details}"
    return f"{headline}\n  The details are in {log}"
