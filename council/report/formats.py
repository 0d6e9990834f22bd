"""A verdict in the format that was asked for."""

import importlib

import msgspec

from council.core.verdict import Verdict
from council.report.escape import json_text

FORMATS = ("text", "json", "markdown", "sarif")


def render(verdict: Verdict, format: str, width: int = 100) -> str:
    if format == "json":
        return as_json(verdict)
    module = importlib.import_module(f"council.report.{format}")
    return str(module.render(verdict, width) if format == "text" else module.render(verdict))


def as_json(value: object) -> str:
    return json_text(msgspec.json.format(msgspec.json.encode(value)).decode()) + "\n"
