"""File names as diffs write them."""

import re

NO_FILE = "/dev/null"

_ESCAPES = dict(zip(b'abtnvfr"\\', b'\a\b\t\n\v\f\r"\\', strict=True))
_LETTERS = {byte: f"\\{chr(letter)}" for letter, byte in _ESCAPES.items()}
_ESCAPE = re.compile(rb'\\([0-3][0-7]{2}|[abtnvfr"\\])')
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_PREFIX = re.compile(r"[abciow12]/(?=.)")  # git's own, and those of diff.mnemonicPrefix


def shown(data: bytes) -> str:
    """The one spelling of bytes as text, so that a path in a diff is also a path in a tree."""
    return data.decode(errors="backslashreplace")


def quote(name: bytes) -> str:
    """As git writes a name: in C's quotes if it is not plain ASCII."""
    text = "".join(
        _LETTERS.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in name
    )
    return f'"{text}"' if "\\" in text else text


def unquote(name: str) -> str:
    if not _QUOTED.fullmatch(name):
        return name
    return shown(_ESCAPE.sub(_unescape, name[1:-1].encode()))


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8) if len(code) == 3 else _ESCAPES[code[0]]])


def labelled(line: str) -> str:
    """The name on a `---` or `+++` line, without the date that may follow it."""
    return unquote(line[4:].partition("\t")[0])


def split_pair(text: str, between: str = " ") -> tuple[str, str]:
    """Two names on one line. They may hold spaces, but are most often one name under two prefixes."""
    middle = (len(text) - len(between)) // 2
    halves = text[:middle], text[middle + len(between) :]
    if quoted := _QUOTED.match(text):
        left, right = quoted[0], text[quoted.end() + len(between) :]
    elif text.startswith(between, middle) and len({half.split("/", 1)[-1] for half in halves}) == 1:
        left, right = halves
    else:
        starts = (text.find(between + start) for start in ('"', "b/", ""))
        cut = next((start for start in starts if start >= 0), len(text))
        left, right = text[:cut], text[cut + len(between) :]
    return unquote(left), unquote(right)


def without_prefixes(old: str, new: str) -> tuple[str, str]:
    """The paths behind the two names of a git diff."""
    if old == new:  # --no-prefix
        return old, new
    old_rest, new_rest = old.partition("/")[2], new.partition("/")[2]
    if (old_rest and old_rest == new_rest) or (_PREFIX.match(old) and _PREFIX.match(new)):
        return old_rest, new_rest
    return old, new


def without_roots(old: str, new: str) -> tuple[str, str]:
    """The paths behind the two names of a plain diff, which compares two folders or two files."""
    if NO_FILE in (old, new):
        name = new if old == NO_FILE else old
        path = name[2:] if name.startswith(("a/", "b/")) else name
        return path, path
    shared = []
    for left, right in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False):
        if left != right:
            break
        shared.append(left)
    path = "/".join(reversed(shared)).removeprefix("./")
    return (path, path) if path else without_prefixes(old, new)
