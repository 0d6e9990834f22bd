import pytest
from rich.cells import cell_len

from council.tui.pager import Pager


def paged(file, data, width=40, height=10):
    file.write_bytes(data)
    pager = Pager(file)
    pager.look(width, height)
    return pager


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"line {n}\n" for n in range(2000)),
        "語é🙂" * 3000,
        "some words " * 2000,
        "x" * 8192,
        "one",
        "",
    ],
    ids=["lines", "wide", "prose", "whole blocks", "short", "empty"],
)
def test_scrolling_from_end_to_end_shows_every_character_once(sandbox, text):
    pager = paged(sandbox / "file", text.encode(), height=1)
    pager.to_start()
    rows = pager.rows()
    while pager.position is not None:
        pager.scroll(1)
        rows += pager.rows()
    assert "".join(rows).replace(" ", "") == "".join(text.split())
    assert all(cell_len(row) <= 40 for row in rows)


def test_scrolling_back_crosses_blocks_and_stops_at_the_start(sandbox):
    pager = paged(sandbox / "file", "".join(f"{n}\n" for n in range(5000)).encode(), height=2)
    assert pager.rows() == ["4998", "4999"]
    pager.scroll(-3000)
    assert pager.rows() == ["1998", "1999"]
    pager.scroll(-3000)
    assert pager.rows() == ["0", "1"]


def test_bytes_that_are_not_text_are_shown_as_text(sandbox):
    assert paged(sandbox / "file", b"a\xff\r\x1b[2J\tb\r\nc").rows() == ["a�\\r\\x1b[2J b", "c"]
