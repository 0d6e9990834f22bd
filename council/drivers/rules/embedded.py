"""The shell inside workflows, makefiles and package.json, with every line left at its number."""

import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

WORKFLOW = re.compile(r"(?:^|/)(?:\.(?:github|gitea|forgejo|circleci)/.*|\.gitlab-ci|action)\.ya?ml$")
_STEP = re.compile(r"(\s*(?:- +)?)(?:run|command|(?:before_|after_)?script):(?: +(.*))?$")
_MEMBER = re.compile(r'"(?P<key>[^"]*)"\s*:\s*(?:"(?P<value>(?:[^"\\]|\\.)*+)"|\{)|\}')


def embedded_shell(path: str, text: str) -> str | None:
    """None if files of this name hold no shell."""
    extract = _extractor(path)
    return "\n".join(extract(text.replace("\r", "").split("\n"))) + "\n" if extract else None


def _extractor(path: str) -> Callable[[list[str]], Iterator[str]] | None:
    name = PurePosixPath(path).name.lower()
    if WORKFLOW.search(path):
        return _steps
    if name in ("makefile", "gnumakefile") or name.endswith(".mk"):
        return _recipes
    return _scripts if name == "package.json" else None


def _steps(lines: list[str]) -> Iterator[str]:
    key_column: int | None = None
    margin = 0
    for line in lines:
        line = re.sub(r"\$\{\{.*?\}\}", "$EXPRESSION", line)
        indent = len(line) - len(line.lstrip())
        if key_column is not None and (indent > key_column or not line.strip()):
            margin = margin or (indent if line.strip() else 0)
            yield _unquote(line[min(margin, indent) :].removeprefix("- "))
        elif step := _STEP.match(line):
            key_column, margin = len(step[1]), 0
            yield "" if not step[2] or step[2][0] in "|>" else _unquote(step[2])
        else:
            key_column = None
            yield ""


def _unquote(scalar: str) -> str:
    quoted = re.fullmatch(r"'([^']*)'|\"([^\"]*)\"", scalar)
    return quoted[quoted.lastindex or 0] if quoted else scalar


def _recipes(lines: list[str]) -> Iterator[str]:
    for line in lines:
        recipe = re.sub(r"(?<!\$)\$\((\w+)\)", r"${\1}", line).replace("$$", "$")
        yield recipe.lstrip("\t@+") if line.startswith("\t") else ""


def _scripts(lines: list[str]) -> Iterator[str]:
    # A hunk may start below the `scripts` key, so it counts as scripts until an object opens or closes.
    inside = not lines[0].startswith("{")
    for line in lines:
        scripts = []
        for member in _MEMBER.finditer(line):
            if member["value"] is None:
                inside = member["key"] == "scripts"
            elif inside and member["value"]:
                scripts.append(re.sub(r"\\(.)", r"\1", member["value"]))
        yield "; ".join(scripts)
