"""Files of credentials: knowing them by name, and masking their values so that their keys and shape remain."""

import re
import tomllib
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

from council.core.bundled import bundled
from council.core.patterns import lazy_pattern
from council.core.secrets import MARKER

Kind = Literal["credentials", "settings"]
Mask = Callable[[str, str], str]  # from a key, which may be empty, and its value to what stands for the value

_JSON_PAIR = lazy_pattern(r'("([^"\\\n]*)"\s*:\s*")((?:[^"\\\n]|\\.)*)(?=")')
_NETRC_PAIR = lazy_pattern(r'(?<!\S)((password|account)[ \t]+)("[^"\n]*"|[^\s=:]\S*)')
_PAIR = lazy_pattern(
    r"""([\s#;-]*(?:(?:export|set|const)\s+)?["']?((?://\S*?/:)?[\w.$@/*\[\]-]+)["']?\s*[=:][ \t]*)(.*?)(\r?)"""
)
_QUOTED = lazy_pattern(r"""(["'])((?:\\.|(?!\1).)*)(.*)""")
_AFTER_A_VALUE = lazy_pattern(r"\s+#|;\s|\s(?:&&|\|\|?)\s|\s*$")
# Nothing, a switch, the start of a block, or the name of a variable.
_NO_VALUE = lazy_pattern(
    r"|true|false|yes|no|on|off|null|[|>][+-]?|[\[\]{},\s]+|\$\{\w+\}|\$[A-Z_]+", re.IGNORECASE
)
_COMMAND = lazy_pattern(r"\$\([\w./-]++(?: .{0,300})?\)|`[\w./-]++ .{0,300}`")
_WORD = lazy_pattern(r"[\w+/=!@$%^&*~.-]{8,}")
_RANDOM = lazy_pattern(r"(?=.*\d)(?=.*[A-Za-z])[^.]*|[A-Za-z0-9+/=]{20,}")


def kind_of(path: str) -> Kind | None:
    """Return which list of seats/secrets/files.toml names the file."""
    parts = path.lower().replace("\\", "/").split("/")
    kinds: tuple[Kind, ...] = ("credentials", "settings")
    kind = next((each for each in kinds if _matches(parts, each)), None)
    return None if kind is None or _matches(parts, "others") else kind


def is_secret(key: str, value: str) -> bool:
    """Return whether a value is a secret wherever it stands, and not only in its file."""
    return bool(re.search(_data()["secret_keys"], key)) and is_no_word(value)


def is_no_word(value: str) -> bool:
    """Return whether a value is too odd to be met by chance in code or in prose."""
    is_mixed = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= (8 if is_mixed else 20)


def mask_values(text: str, kind: Kind, mask: Mask) -> str:
    """Return the text with its values masked, but for those that are code."""

    def value(key: str, text: str, *, may_run: bool = False) -> str:
        is_kept = (
            _NO_VALUE.fullmatch(text)
            or (may_run and _COMMAND.search(text))
            or re.search(_data()["code_keys"], key)
            or (kind == "settings" and not re.search(_data()["secret_keys"], key))
        )
        return text if is_kept else mask(key, text)

    def words(text: str) -> str:
        """Where there is no key, such as in a comment or a file of one word, only a value's look tells."""
        if kind == "settings":
            return text
        return _WORD.sub(lambda word: mask("", word[0]) if _RANDOM.fullmatch(word[0]) else word[0], text)

    lines, open_quote = [], ""
    for line in text.split("\n"):
        if MARKER.search(line):  # as in a model's quote
            open_quote = ""
        elif open_quote:
            inside, quote, rest = line.partition(open_quote)
            line, open_quote = value("secret", inside) + quote + rest, "" if quote else open_quote
        elif _JSON_PAIR.search(line) and line.lstrip().startswith(tuple('{["')):
            line = _JSON_PAIR.sub(lambda pair: pair[1] + value(pair[2], pair[3]), line)
        elif pair := _PAIR.fullmatch(line):
            start, key, rest, end = pair.groups()
            if quoted := _QUOTED.fullmatch(rest):
                quote, inside, rest = quoted.groups()
                masked = value(key, inside, may_run=quote == '"')
                open_quote = quote if not rest and masked != inside and "#" not in start else ""
                line = start + quote + masked + words(rest) + end
            else:
                stop = len(rest) if _COMMAND.search(rest) else next(_AFTER_A_VALUE.finditer(rest)).start()
                line = start + value(key, rest[:stop], may_run=True) + words(rest[stop:]) + end
        elif _NETRC_PAIR.search(line) and not line.lstrip().startswith("#"):
            line = _NETRC_PAIR.sub(lambda pair: pair[1] + value("password", pair[3]), line)
        else:
            line = words(line)
        lines.append(line)
    return "\n".join(lines)


def _matches(parts: list[str], list_name: str) -> bool:
    for pattern, piece, depth in _patterns(list_name):
        if piece in parts[-1] and fnmatchcase("/".join(parts[-depth:]), pattern):
            return True
    return False


@cache
def _patterns(list_name: str) -> list[tuple[str, str, int]]:
    """Return each pattern with a piece that a name must hold, so that few are ever compiled, and its depth."""
    pieces = (max(pattern.rpartition("/")[2].split("*"), key=len) for pattern in _data()[list_name])
    return [
        (each, piece, each.count("/") + 1) for each, piece in zip(_data()[list_name], pieces, strict=True)
    ]


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((bundled("seats") / "secrets" / "files.toml").read_text(encoding="utf-8"))
