"""Making a hunk parse: it starts and ends anywhere, so what it cuts through is opened and closed."""

import re

from council.drivers.rules.source import Source

_PAIRS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {")": "_(", "]": "_[", "}": "{"}
_BRACKETS = re.compile(r"""\"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?://|# ).*|([][(){}])""")
_SHELL_BLOCKS = {"if": "fi", "do": "done", "case": "esac", "{": "}"}
_SHELL_OPENERS = {"fi": "if :; then :", "done": "while :; do :", "esac": "case _ in _)", "}": "{ :"}
_SHELL_WORDS = re.compile(r"(?:^|[;&|)])\s*(if|fi|do|done|case|esac|[{}])(?=[\s;]|$)", re.MULTILINE)


def fragment(text: str, grammar: str, first_line: int) -> Source:
    before, after = _shell_blocks(text) if grammar == "bash" else _brackets(text, grammar)
    if grammar == "python":
        before = _indents(text) + before
        after = after or ("\n" + " " * 80 + "_" if text.rstrip().endswith(":") else "")
    return Source(before + text + after, grammar, first_line - before.count("\n"))


def _unmatched(tokens: list[str], pairs: dict[str, str]) -> tuple[list[str], list[str]]:
    """The closers that lack an opener, outermost first, and those that are missing, innermost first."""
    unopened: list[str] = []
    unclosed: list[str] = []
    for token in tokens:
        if token in pairs:
            unclosed.append(pairs[token])
        elif unclosed:
            unclosed.pop()
        else:
            unopened.append(token)
    return unopened[::-1], unclosed[::-1]


def _brackets(text: str, grammar: str) -> tuple[str, str]:
    unopened, unclosed = _unmatched(list(filter(None, _BRACKETS.findall(text))), _PAIRS)
    before = "".join(_OPENERS[closer] for closer in unopened)
    before = before.replace("({", "(func() {" if grammar == "go" else "(() => {")
    return before and before + "\n", "".join(unclosed) + "\n" * bool(unclosed)


def _shell_blocks(text: str) -> tuple[str, str]:
    unopened, unclosed = _unmatched(_SHELL_WORDS.findall(text), _SHELL_BLOCKS)
    before = "".join(f"{_SHELL_OPENERS[closer]}\n" for closer in unopened)
    return before, "".join(f"{closer}\n" if closer == "esac" else f":\n{closer}\n" for closer in unclosed)


def _indents(text: str) -> str:
    """A block header for each level of indentation that the Python falls back to."""
    headers: list[str] = []
    level: int | None = None
    for indent, word in re.findall(r"^([ \t]*)([^\s#)\]}]\w*)", text, re.MULTILINE):
        if level is None or len(indent) < level:
            if level is not None or word in ("except", "finally", "else", "elif"):
                header = "try:" if word in ("except", "finally") else "if _:"
                headers.append(f"{indent}{header}{' _' if level is None else ''}\n")
            level = len(indent)
    return "if _:\n" * bool(level) + "".join(reversed(headers))
