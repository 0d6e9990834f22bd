"""The text of one file of a change."""

from collections.abc import Iterator
from functools import cached_property

from council.core.diff import FileDiff
from council.core.digest import digest
from council.core.encoding import decode
from council.core.masks import Masks
from council.core.subject import Tree
from council.review.quotes import Listing, NumberedLine, Place, readings


class FileText:
    """One file, as the diff shows it and as it is at the head. Each view of it is worked out once."""

    def __init__(self, path: str, tree: Tree | None, masks: Masks | None = None) -> None:
        self.path = path
        self.diffs: list[FileDiff] = []  # a change of type makes two
        self._tree, self._masks = tree, masks

    @cached_property
    def sections(self) -> list[FileDiff]:
        return list(map(self._masks.diff, self.diffs)) if self._masks else self.diffs

    @cached_property
    def content(self) -> bytes | None:
        if self._tree is None:
            return None
        return self._tree.read(self.path)

    @cached_property
    def sha(self) -> str | None:
        if self.content is not None:
            return digest(self.content)
        if self.sections:
            return digest([section.text() for section in self.sections])
        return None

    @cached_property
    def added_lines(self) -> set[int]:
        numbers: set[int] = set()
        for section in self.sections:
            numbers |= section.added_lines()
        return numbers

    @cached_property
    def lines_by_number(self) -> dict[int, str]:
        """The lines at the head or, with no tree, those that the diff shows."""
        lines = {}
        for number, text in self._head_lines or self._diff_lines(without="-"):
            if number:
                lines[number] = text
        return lines

    def has_quote_at(self, quote: str, line: int | None) -> bool:
        """Return whether the diff has the quote at the line. That is the usual case, and needs no search."""
        if line is None:
            return False
        return any(self._new_side.starts_at(quoted, line) for quoted in readings(quote)[:1])

    def find(self, quote: str, *, whole_file: bool) -> list[Place]:
        """Return the places of the quote, by the first reading of it that has any."""
        for quoted in readings(quote):
            places: list[Place] = []
            for listing in self.listings(whole_file=whole_file):
                places += listing.places(quoted)
            if places:
                return places
        return []

    def find_present(self, quote: str) -> list[Place]:
        """Return the places of the quote in the file as the change leaves it."""
        for quoted in readings(quote):
            places = [*self._new_side.places(quoted), *self._head.places(quoted)]
            if places:
                return places
        return []

    def listings(self, *, whole_file: bool) -> Iterator[Listing]:
        yield self._new_side
        yield self._old_side
        if whole_file:
            yield self._head

    @cached_property
    def _new_side(self) -> Listing:
        return Listing(self._diff_lines(without="-"))

    @cached_property
    def _old_side(self) -> Listing:
        return Listing(self._diff_lines(without="+"))

    @cached_property
    def _head(self) -> Listing:
        return Listing(self._head_lines)

    @cached_property
    def _head_lines(self) -> list[NumberedLine]:
        if not self.content:
            return []
        lines = decode(self.content).text.removesuffix("\n").split("\n")
        return list(enumerate(lines, 1))

    def _diff_lines(self, without: str) -> list[NumberedLine]:
        lines = []
        for section in self.sections:
            for line in section.lines():
                if line.sign != without:
                    lines.append((line.new, line.text))
        return lines
