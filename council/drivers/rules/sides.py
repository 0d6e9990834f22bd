"""A changed file before and after the change, as whole as the diff and the tree allow."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby

from council.core.diff import FileDiff, Line
from council.core.subject import Files
from council.drivers.rules import MAX_FILE_BYTES
from council.drivers.rules.embedded import embedded_shell
from council.drivers.rules.fragments import fragment
from council.drivers.rules.source import Source

Piece = tuple[int, str]  # the number of its first line, and its text


class Side:
    """One side of a change: the whole file as one piece, or a piece for each hunk."""

    def __init__(
        self, path: str, pieces: list[Piece], *, whole: bool, before: "Callable[[], Side] | None" = None
    ):
        self.path = path
        self.pieces = pieces
        self.whole = whole
        self._before = before
        self._sources: dict[tuple[str, bool], list[Source]] = {}

    @cached_property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    @cached_property
    def lines(self) -> dict[int, str]:
        return {
            number: line for first, text in self.pieces for number, line in enumerate(text.split("\n"), first)
        }

    @cached_property
    def before(self) -> "Side | None":
        return self._before() if self._before else None

    def sources(self, grammar: str, *, embedded: bool = False) -> list[Source]:
        """The pieces parsed, or with `embedded` the shell inside them."""
        if (grammar, embedded) not in self._sources:
            self._sources[grammar, embedded] = list(self._parse(grammar, embedded))
        return self._sources[grammar, embedded]

    def _parse(self, grammar: str, embedded: bool) -> Iterator[Source]:
        def before() -> Source | None:
            return self.before.sources(grammar, embedded=embedded)[0] if self.before else None

        for first, text in self.pieces:
            code = (embedded_shell(self.path, text) or "") if embedded else text.replace("\r\n", "\n")
            code = code.removeprefix("\ufeff")
            yield Source(code, grammar, before=before) if self.whole else fragment(code, grammar, first)


def new_side(file: FileDiff, head: Files | None) -> Side:
    if file.status == "added":
        return Side(file.path, _pieces(file, "new"), whole=True)
    data = head.read(file.path) if head else None
    if data is not None and len(data) <= MAX_FILE_BYTES:
        text = data.decode("utf-8", "backslashreplace")
        if (old := _undo(file, text)) is not None:
            return Side(
                file.path, [(1, text)], whole=True, before=lambda: Side(file.path, [(1, old)], whole=True)
            )
    return Side(
        file.path,
        _pieces(file, "new"),
        whole=False,
        before=lambda: Side(file.path, _pieces(file, "old"), whole=False),
    )


def added_alone(file: FileDiff) -> Side:
    """Each run of added lines without its context, for a hunk whose context spoils the parse."""
    runs = [list(run) for hunk in file.hunks for added, run in groupby(hunk.lines(), _is_added) if added]
    pieces = [(run[0].new or 1, "".join(f"{line.text}\n" for line in run)) for run in runs]
    return Side(file.path, pieces, whole=False)


def _is_added(line: Line) -> bool:
    return line.sign == "+"


def _pieces(file: FileDiff, side: str) -> list[Piece]:
    hunks = ([line for line in hunk.lines() if getattr(line, side) is not None] for hunk in file.hunks)
    return [
        (getattr(lines[0], side), "".join(f"{line.text}\n" for line in lines)) for lines in hunks if lines
    ]


def _undo(file: FileDiff, text: str) -> str | None:
    """The text before the change; None if the hunks do not fit it."""
    new = text.split("\n")
    old: list[str] = []
    done = 0
    for hunk in file.hunks:
        lines = list(hunk.lines())
        kept = [line.text for line in lines if line.sign != "-"]
        at = hunk.new_start - bool(kept)  # an empty range is numbered by the line before it
        if [line.rstrip("\r") for line in new[at : at + len(kept)]] != [line.rstrip("\r") for line in kept]:
            return None
        old += new[done:at] + [line.text for line in lines if line.sign != "+"]
        done = at + len(kept)
    return "\n".join(old + new[done:])
