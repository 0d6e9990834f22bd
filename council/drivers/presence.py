"""Whether this machine has what a seat needs. It is found out without calling the seat."""

import os

from council.core.seat import Seat
from council.drivers.api.keys import key_variables
from council.drivers.command import locate


def key_in_use(seat: Seat) -> str | None:
    """The variable that holds an API seat's key."""
    return next((name for name in key_variables(seat) if os.environ.get(name, "").strip()), None)


def lacking(seat: Seat) -> str | None:
    """The program or the key that is not here. A CLI's login and a server's health cannot be told."""
    if seat.kind == "command":
        return None if locate(seat) else seat.command[0]
    return None if key_in_use(seat) else " or ".join(key_variables(seat)) or None
