"""Where the prompts and seat presets that ship with council are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(folder: str) -> Path:
    """`prompts` or `seats`: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / "_bundled" / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder
