"""A seat's command line, with its placeholders filled in."""

import json
import re
import subprocess
import sys
from pathlib import Path

from council.core.bundled import bundled
from council.core.calls import Call
from council.core.seat import Seat
from council.drivers.command.confine import codex_files, grok_agent
from council.drivers.command.program import is_batch, launcher
from council.process.child import CannotStart

_PLACEHOLDER = re.compile(
    r"\{(prompt|prompt_file|schema_file|model|effort|tree|seats|codex_files|grok_agent)\}"
)
_CMD_SYNTAX = re.compile(r'["%!^&|<>\r\n]')
_RESERVE = 4_000  # for the paths that placeholders become, and for what a decoder adds to the prompt

if sys.platform == "win32":
    _MAX_SIZE = 32_000  # Windows allows 32,767 characters for the whole command line
else:
    _MAX_SIZE = 131_071  # Linux allows this for one argument, and at least as much for all


def prompt_limit(seat: Seat) -> int:
    """Return `max_prompt_bytes`, or less where the prompt has to fit on the command line."""
    # An unbounded seat runs bounded when there is no tree, so both of its command lines count.
    copies = max(
        _count("{prompt}", _template(seat, unbounded=False)),
        _count("{prompt}", _template(seat, unbounded=True)),
    )
    if not copies:
        return seat.max_prompt_bytes
    template = _template(seat, unbounded=seat.scope == "unbounded")
    room = (_MAX_SIZE - _RESERVE - _size(template)) // copies
    if sys.platform == "win32":
        room //= 2  # quoting may double its length
    return max(1, min(seat.max_prompt_bytes, room))


def reads_stdin(call: Call) -> bool:
    """Return whether the prompt goes to stdin, as it does when no placeholder takes it."""
    template = _template(call.seat, unbounded=call.tree is not None)
    return not _count("{prompt}", template) and not _count("{prompt_file}", template)


def command_line(call: Call, scratch: Path, folder: Path) -> list[str]:
    """Return the argv of a call that works in `folder`. The files that it names are written to `scratch`."""
    program = launcher(call.seat)
    template = _template(call.seat, unbounded=call.tree is not None)
    values = _values(call, template, Path(program[-1]), scratch, folder)
    args = _fill(template, values, [_as_operand(path) for path in call.files])
    if _size(program + args) > _MAX_SIZE:
        args = _fill(template, values, ["."])

    has_prompt = _count("{prompt}", template) > 0
    if has_prompt and _size(program + args) > _MAX_SIZE:
        raise CannotStart(
            "prompt_too_large",
            f"A prompt of {len(call.prompt):,} characters does not fit on a command line."
            " Send it by stdin or {prompt_file}, or lower max_prompt_bytes.",
        )
    if is_batch(program[0]) and (has_prompt or _CMD_SYNTAX.search(" ".join(args))):
        raise CannotStart(
            "not_installed",
            f"{program[0]} is a batch file, and cmd.exe could run text in its arguments."
            " Name the program that it starts, or send the prompt by stdin or {prompt_file}.",
        )
    return program + args


def _template(seat: Seat, *, unbounded: bool) -> list[str]:
    """Return the arguments that follow the program, with their placeholders."""
    template = list(seat.command[1:])
    if unbounded:
        template += seat.args.unbounded
    else:
        template += seat.args.bounded
    if seat.model:
        template += seat.args.model
    if seat.effort:
        template += seat.args.effort
    return template


def _values(call: Call, template: list[str], program: Path, scratch: Path, folder: Path) -> dict[str, str]:
    """Return what each placeholder stands for, and write the files that the template names."""
    values = {
        "prompt": call.prompt.replace("\0", "\\x00"),  # no argument can hold a NUL
        "model": call.seat.model or "",
        "effort": call.seat.effort or "",
        "tree": str(folder),
        "seats": str(bundled("seats")),
    }
    if _count("{prompt_file}", template):
        values["prompt_file"] = _write(scratch / "prompt.txt", call.prompt)
    if _count("{schema_file}", template):
        values["schema_file"] = _write(scratch / "schema.json", json.dumps(dict(call.schema)))
    if _count("{codex_files}", template):
        values["codex_files"] = codex_files(program)
    if _count("{grok_agent}", template):
        values["grok_agent"] = _write(scratch / "agent.md", grok_agent(folder))
    return values


def _write(file: Path, text: str) -> str:
    file.write_bytes(text.encode(errors="backslashreplace"))
    return str(file)


def _fill(template: list[str], values: dict[str, str], files: list[str]) -> list[str]:
    args = []
    for word in template:
        if word == "{files}":
            args += files
        else:
            args.append(_PLACEHOLDER.sub(lambda match: values[match[1]], word))
    return args


def _as_operand(path: str) -> str:
    """Return a file's name so that it cannot be read as an option, or as a file of further arguments."""
    if path.startswith(("-", "@")):
        return f"./{path}"
    return path


def _count(placeholder: str, template: list[str]) -> int:
    return " ".join(template).count(placeholder)


def _size(argv: list[str]) -> int:
    """Return the length of a command line as the system counts it."""
    if sys.platform == "win32":
        return len(subprocess.list2cmdline(argv).encode("utf-16-le", "replace")) // 2
    return len("\0".join(argv).encode(errors="replace")) + 1
