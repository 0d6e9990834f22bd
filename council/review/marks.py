"""Marks: the random lines that a seat must return to prove that the whole prompt reached it."""

import secrets
from typing import NamedTuple

FEWEST, MOST = 3, 12
MARK_BYTES = len("COUNCIL-MARK 12/12 3fa9c2d1\n")

_BYTES_A_MARK = 4000


class Marked(NamedTuple):
    codes: tuple[str, ...]
    first: str  # the line that opens the prompt
    diff: str  # with the inner marks in it
    last: str  # the line that closes the prompt


def mark(diff: str) -> Marked:
    count = min(FEWEST + len(diff) // _BYTES_A_MARK, MOST)
    codes: list[str] = []
    while len(codes) < count:
        code = secrets.token_hex(4)
        if code not in codes and not code.replace("e", "", 1).isdigit():  # a model would make that a number
            codes.append(code)
    first, *inner, last = (f"COUNCIL-MARK {number}/{count} {code}" for number, code in enumerate(codes, 1))
    stretches, start = [], 0
    for number, line in enumerate(inner, 1):
        cut = max(start, diff.rfind("\n", 0, len(diff) * number // (len(inner) + 1)) + 1)
        stretches += [diff[start:cut], line, "\n"]
        start = cut
    return Marked(tuple(codes), first, "".join(stretches) + diff[start:].removesuffix("\n"), last)
