"""Text from models and diffs stays text: it cannot move a cursor, command a CI runner, or become markup."""

import re

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(\d*)([.)](?= |$)|(?<!\d)[-+=#])", re.M)
_CODE_SPAN = re.compile(r"(?<![^\s(])(`[^`\n|<]+`)(?!`)")


def plain(text: str) -> str:
    """Safe for a terminal, and for the log of a GitHub Actions job."""
    text = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def json_text(text: str) -> str:
    """The same JSON value, spelled so that it is safe to print."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text).replace("##[", "#\\u0023[")


def markdown(text: str) -> str:
    """Renders as the text itself, code spans kept: no link, image, HTML or mention."""
    pieces = _CODE_SPAN.split(plain(text))
    escaped = "".join(piece if index % 2 else _escape(piece) for index, piece in enumerate(pieces))
    return _BLOCK_START.sub(r"\1\\\2", re.sub(r"(?m)^[ \t]+", "", escaped))


def markdown_line(text: str) -> str:
    """For a heading, a list item or a table cell."""
    return markdown(" ".join(text.split()))


def code_span(text: str) -> str:
    text = one_line(text)
    return markdown(text) if re.search("[`|<]", text) or not text else f"`{text}`"


def code_block(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{plain(text)}\n{fence}"


def _escape(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@(?=\w)|#(?=\d)", "\\g<0>\u200b", text)
