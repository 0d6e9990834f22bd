"""One decoder for each value of a seat's `output`."""

from council.core.seat import Output
from council.drivers.command.decoders.agy import Agy
from council.drivers.command.decoders.base import Decoder
from council.drivers.command.decoders.claude import Claude
from council.drivers.command.decoders.codex import Codex
from council.drivers.command.decoders.gemini import Gemini
from council.drivers.command.decoders.grok import Grok
from council.drivers.command.decoders.opencode import Opencode

__all__ = ["DECODERS", "Decoder"]

DECODERS: dict[Output, type[Decoder]] = {
    "text": Decoder,
    "sarif": Decoder,
    "codex": Codex,
    "claude": Claude,
    "gemini": Gemini,
    "grok": Grok,
    "opencode": Opencode,
    "agy": Agy,
}
