"""Aligned columns of plain text."""

from collections.abc import Collection, Sequence

import click


def columns(rows: Sequence[Sequence[str]], right: Collection[int] = ()) -> list[str]:
    """Cells may be styled. A column that is empty throughout takes no room."""
    widths = [max(len(click.unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]

    def pad(index: int, cell: str) -> str:
        space = " " * (widths[index] - len(click.unstyle(cell)))
        return space + cell if index in right else cell + space

    return ["  ".join(pad(i, cell) for i, cell in enumerate(row) if widths[i]).rstrip() for row in rows]
