"""Which grammar reads a file, and whether the file is a test."""

import re
from pathlib import PurePosixPath

# Every grammar that ast-grep ships. It panics on any other name.
_SUFFIXES = {
    "python": "py pyi pyw",
    "javascript": "js mjs cjs jsx",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "bash": "sh bash bats ksh zsh",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp",
    "csharp": "cs",
    "css": "css",
    "dart": "dart",
    "elixir": "ex exs",
    "haskell": "hs",
    "hcl": "hcl tf",
    "html": "htm html",
    "java": "java",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "markdown": "md",
    "nix": "nix",
    "php": "php",
    "ruby": "rb",
    "rust": "rs",
    "scala": "scala",
    "solidity": "sol",
    "swift": "swift",
    "yaml": "yaml yml",
}
GRAMMARS = tuple(_SUFFIXES)
_BY_SUFFIX = {suffix: grammar for grammar, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_ALIASES = _BY_SUFFIX | {"golang": "go", "shell": "bash", "c++": "cpp"}
_DIALECTS = {"javascript": ("typescript", "tsx"), "typescript": ("tsx",)}
_SHEBANG = re.compile(
    r"#!.*\b(?:(?P<bash>(?:ba|da|k|z)?sh|bats)|(?P<python>python[\d.]*)|(?P<javascript>node))\b"
)

_TEST_WORDS = re.compile(
    r"\b(?:tests?|testing|conftest|specs?|e2e|acceptance|smoke|smoketests?|cypress|playwright|cy|bats|qa|uat)\b"
    r"|\bci\.sh$"
)
_CHECK_WORDS = re.compile(r"\b(?:checks?|verify|sanity|canary|integration|regression|probes?|healthcheck)\b")
_SCRIPT_FOLDER = re.compile(r"(?:^|/)\.?(?:scripts?|ci|hack|tools|bin)/")
_TEST_CODE = re.compile(
    r"^(?:import|from) (?:pytest|unittest)\b|^(?:async )?def test_|^func Test[A-Z_]"
    r"|^(?:describe|test|it)(?:\.\w+)*\(['\"`]|['\"](?:node:test|vitest|chai|@playwright/test|@jest/globals)['\"]\)?;?\r?$",
    re.MULTILINE,
)


def grammar_named(name: str) -> str | None:
    name = name.lower()
    return name if name in _SUFFIXES else _ALIASES.get(name)


def dialects(grammar: str) -> tuple[str, ...]:
    """The other grammars that a rule written for this one also reads."""
    return _DIALECTS.get(grammar, ())


def family(grammar: str) -> str:
    return "javascript" if grammar in _DIALECTS["javascript"] else grammar


def grammar_of(path: str, text: str) -> str | None:
    if grammar := _BY_SUFFIX.get(PurePosixPath(path).suffix[1:].lower()):
        return grammar
    shebang = _SHEBANG.match(text)
    return shebang.lastgroup if shebang else None


def is_test(path: str, text: str) -> bool:
    """Whether the file exists to check other code: a test, or an acceptance, e2e or smoke script."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", path).lower()
    is_script = text.startswith("#!") or path.endswith(".sh") or _SCRIPT_FOLDER.search(path)
    return bool(
        _TEST_WORDS.search(words) or (is_script and _CHECK_WORDS.search(words)) or _TEST_CODE.search(text)
    )
