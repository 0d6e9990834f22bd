"""Which key a seat may use."""

import os

from council.core.calls import Fault
from council.core.seat import Seat
from council.drivers.api.faults import Failure

# In the order in which each vendor's SDK prefers them.
_USUAL = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "openai": ("OPENAI_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
}


def key_variables(seat: Seat) -> tuple[str, ...]:
    """The variables that may hold this seat's key. A vendor's key never goes to a seat's own `base_url`."""
    if seat.api_key_env:
        return (seat.api_key_env,)
    return () if seat.base_url else _USUAL.get(seat.kind, ())


def find_key(seat: Seat) -> str | None:
    """The seat's key, or None if it takes none."""
    variables = key_variables(seat)
    if not variables:
        return None
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if key.isascii() and key.isprintable():
                return key
            # The HTTP library would refuse it too, but with the key in its message.
            raise Failure(Fault("auth", f"{variable} holds characters that no key has", permanent=True))
    raise Failure(Fault("auth", f"no API key: set {' or '.join(variables)}", permanent=True))
