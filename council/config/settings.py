"""Reading one `council.toml`: its text, its keys and their types."""

import codecs
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from council.core.errors import CouncilError
from council.core.findings import Severity
from council.core.seat import Amount, Count, Positive, Seat
from council.core.text import nearest

T = TypeVar("T")
Table = dict[str, Any]

INTERNAL_SEAT_KEYS = ("name", "rule_texts")
SEAT_KEYS = tuple(key for key in Seat.__struct_fields__ if key not in INTERNAL_SEAT_KEYS)

_LISTS = ("panel", "exclude", "instructions", "fallback", "env", "rule_files")
_WORDS = ("kind", "scope", "output", "api")


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    panel: tuple[str, ...] | None = None
    adjudicator: str | None = None
    block_on: Severity = "P1"
    min_reviews: Count = 1
    exclude: tuple[str, ...] = ()
    instructions: tuple[str, ...] = ()
    max_cost_usd: Amount | None = None
    strict_base: bool = False
    max_parts: Positive = 100
    seats: dict[str, Table] = {}


def decode_text(data: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16 with a mark, else Windows' own code page."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return re.sub(r"\r\n?", "\n", text)


class ConfigFile:
    """A parsed file that can point at the line of a mistake."""

    def __init__(self, label: str, data: bytes, way_out: str = "") -> None:
        """`way_out` ends the hint of every error in the file."""
        self.label, self._way_out = label, way_out
        self.text = decode_text(data)
        try:
            table = tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            raise CouncilError(
                f"{label} is not valid TOML: {error}", self._hint(self._syntax_hint(error))
            ) from None
        self.settings = self.convert(self.tidy(table, Settings.__struct_fields__), Settings)

    def named_files(self) -> list[str]:
        """Its instructions and rule files."""
        named = (_tidy_value("rule_files", table.get("rule_files")) for table in self.settings.seats.values())
        rule_files = (str(name) for names in named if isinstance(names, list) for name in names)
        return [*self.settings.instructions, *rule_files]

    def error(self, problem: str, key: str, seat: str | None = None, hint: str = "") -> CouncilError:
        line = self._line_of(key, seat)
        place = f"{self.label}, line {line}" if line else self.label
        return CouncilError(f"{place}: {f'[seats.{seat}] ' if seat else ''}{problem}", self._hint(hint))

    def tidy(self, table: Table, keys: Iterable[str], seat: str | None = None) -> Table:
        """Refuse unknown keys, and accept the slips whose meaning is plain."""
        known = list(keys)
        for key in table:
            if key in known:
                continue
            if seat and key in Settings.__struct_fields__:
                raise self.error(f"{key} is a top-level key.", key, seat, "Move it above the first [table].")
            raise self.error(f"unknown key {key!r}.{nearest(key, known)}", key, seat)
        if table.get("adjudicator") == "":
            raise self.error("adjudicator is empty.", "adjudicator", seat, "Name a seat, or delete the line.")
        return {key: _tidy_value(key, value) for key, value in table.items()}

    def convert(self, table: Table, kind: type[T], seat: str | None = None) -> T:
        try:
            return msgspec.convert(table, kind)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at `$.")
            key = re.split(r"[.\[`]", path)[0]
            problem = (
                problem.replace("`object`", "a table").replace("`array`", "a list").replace(" | null", "")
            )
            quoted = re.match(r"Expected `(int|float|bool)`, got `str`", problem)
            hint = (
                "Give a bare number, true or false, with no quotes or unit."
                if quoted
                else _choices(kind, key)
            )
            raise self.error(f"{key}: {problem}".lstrip(": "), key, seat, hint) from None

    def _hint(self, hint: str) -> str:
        return "\n  ".join(filter(None, [hint, self._way_out]))

    def _line_of(self, key: str, seat: str | None) -> int | None:
        lines = self.text.split("\n")
        header = re.compile(rf"""\s*\[\s*seats\s*\.\s*["']?{re.escape(seat or "")}["']?\s*[.\]]""")
        start = next((n for n, line in enumerate(lines) if seat and header.match(line)), 0)
        sets_key = re.compile(rf"""(^|[\s.{{,\[])["']?{re.escape(key)}["']?\s*[=.\]]""")
        for number, line in enumerate(lines[start:], start + 1):
            if key and sets_key.search(line.partition("#")[0]):
                return number
        return start + 1 if seat else None

    def _syntax_hint(self, error: tomllib.TOMLDecodeError) -> str:
        found = re.search(r"at line (\d+)", str(error))
        line = self.text.split("\n")[int(found[1]) - 1].strip(" \t") if found else ""
        if line.startswith("```"):
            return "Delete the ``` lines, which are Markdown's."
        if unseen := next((sign for sign in line if not (sign.isascii() or sign.isprintable())), None):
            name = unicodedata.name(unseen, ascii(unseen)).lower()
            return f"Retype this line, which holds an invisible {name}: {line}"
        if re.search("[\u2018\u2019\u201c\u201d]", line):
            return f"Use straight quotes in: {line}"
        if "\\" in line:
            return f"Put text with backslashes in single quotes: {line}"
        return f"Mend this line: {line}" if line else "Look for a quote or a bracket that is not closed."


def _tidy_value(key: str, value: object) -> object:
    if key == "rules" and isinstance(value, dict):
        return {rule: _level(level) for rule, level in value.items()}
    if not isinstance(value, str):
        return value
    if key in _LISTS:
        return [value]
    if key == "block_on":
        return _level(value)
    return value.lower() if key in _WORDS else value


def _level(value: object) -> object:
    if not isinstance(value, str):
        return value
    return "off" if value.lower() == "off" else value.upper()


def _choices(kind: type, key: str) -> str:
    if key == "command":
        return 'There is no shell, so give each word apart: command = ["my-reviewer", "--flag"]'
    field = next((field for field in msgspec.structs.fields(kind) if field.name == key), None)
    words = re.findall(r"'(\w+)'", str(field.type)) if field and "Literal" in str(field.type) else []
    return f"It may be: {', '.join(words)}." if words else ""
