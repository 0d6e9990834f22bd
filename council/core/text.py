"""Small jobs on text that every layer has."""

import difflib
import unicodedata
from collections.abc import Iterable


def size(text: str) -> int:
    """In bytes of UTF-8."""
    return len(text) if text.isascii() else len(text.encode())


def encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, or nothing."""
    close = difflib.get_close_matches(unicodedata.normalize("NFKC", word).lower(), list(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
