"""Looking up what seats quote, in the diff and in the pinned tree."""

import re
from collections.abc import Iterator, Sequence

from msgspec import structs

from council.core.diff import FileDiff
from council.core.digest import digest
from council.core.findings import Finding
from council.core.scratch import paths_in_export
from council.core.subject import Tree
from council.review.visible import visible

Numbered = list[tuple[int | None, str]]  # a removed line has no number

_CONTEXT = 2
_WIDEST = 240


class Code:
    """The text of a change, by file."""

    def __init__(self, files: Sequence[FileDiff], tree: Tree | None) -> None:
        self._tree = tree
        self._sections: dict[str, list[FileDiff]] = {}
        for file in files:
            self._sections.setdefault(file.path, []).append(file)
        self._renamed = {file.old_path: file.path for file in files if file.status == "renamed"}
        self._heads: dict[str, bytes | None] = {}
        self._views: dict[str, list[Numbered]] = {}

    def anchor(self, finding: Finding) -> Finding:
        """Correct the path and the line from the quote. A quote that is nowhere is flagged."""
        path = self.resolve(finding.path) if finding.path else None
        if not finding.quote or finding.rule:
            return structs.replace(finding, path=path, quote_found=True if finding.quote else None)
        if path and (places := self._find(path, finding.quote)):
            return self._placed(finding, path, places)
        elsewhere = {
            other: places
            for other in self._sections
            if other != path and (places := self._find(other, finding.quote, views=2))
        }
        if len(elsewhere) == 1:
            return self._placed(finding, *elsewhere.popitem())
        return structs.replace(finding, path=path, quote_found=bool(elsewhere))

    def proves(self, path: str | None, quote: str | None) -> bool:
        """Whether all of the quote is in the named file, and holds at least one whole line of it."""
        if not path or not quote:
            return False
        lines = {text for view in self._views_of(self.resolve(path)) for _, text in view}
        return any(
            not lines.isdisjoint(wanted) and all(any(each in line for line in lines) for each in wanted)
            for wanted in _readings(quote)
        )

    def excerpt(self, path: str | None, line: int | None) -> str | None:
        """The numbered lines around a line, which is marked with ">"."""
        if not path or not line:
            return None
        rows = self._head_lines(path) or self._side(path, "-")
        near = [(number, text) for number, text in rows if number and abs(number - line) <= _CONTEXT]
        if not any(number == line for number, _ in near):
            return None
        width = len(str(near[-1][0]))
        return "\n".join(
            f"{'>' if number == line else ' '} {number:>{width}} | {visible(text.rstrip())[:_WIDEST]}".rstrip()
            for number, text in near
        )

    def file_sha(self, path: str | None) -> str | None:
        """A digest that changes when the file does."""
        if not path:
            return None
        if (content := self._head(path)) is not None:
            return digest(content)
        return digest([file.text() for file in self._sections[path]]) if path in self._sections else None

    def resolve(self, path: str) -> str:
        """Seats write `b/app.py`, `./app.py`, a renamed file's old name, or a path in their scratch tree."""
        if path in self._sections:
            return path
        path = path.strip().replace("\\", "/").removeprefix("./")
        bare = (paths_in_export(path) or [re.sub(r"^[ab]/", "", path)])[-1]
        for candidate in (path, bare):
            if candidate in self._sections or self._head(candidate) is not None:
                return candidate
        tails = [known for known in self._sections if known.endswith(f"/{bare}")]
        return self._renamed.get(bare) or (tails[0] if len(tails) == 1 else path)

    def _placed(self, finding: Finding, path: str, places: list[tuple[int | None, int]]) -> Finding:
        added = {number for file in self._sections.get(path, ()) for number in file.added_lines()}
        claimed = finding.line or 0
        spans = [(first, first + length) for first, length in places if first]
        if any(first <= claimed < end for first, end in spans) or not spans:
            line = finding.line
        else:
            line = min(spans, key=lambda span: (span[0] not in added, abs(span[0] - claimed)))[0]
        return structs.replace(finding, path=path, line=line, quote_found=True)

    def _find(self, path: str, quote: str, views: int = 3) -> list[tuple[int | None, int]]:
        """Each place's first line and length."""
        for wanted in _readings(quote):
            places = [
                (view[at][0], len(wanted))
                for view in self._views_of(path, views)
                for at, (_, text) in enumerate(view[: len(view) - len(wanted) + 1])
                if wanted[0] in text and all(each in view[at + n][1] for n, each in enumerate(wanted))
            ]
            if places:
                return places
        return []

    def _views_of(self, path: str, count: int = 3) -> list[Numbered]:
        """The diff's new side, its old side, and the file at the head; blank lines left out."""
        views = self._views.setdefault(path, [])
        while len(views) < count:
            rows = self._head_lines(path) if len(views) == 2 else self._side(path, "-+"[len(views)])
            views.append([(number, _squeeze(text)) for number, text in rows if text.strip()])
        return views[:count]

    def _side(self, path: str, without: str) -> Numbered:
        lines = (line for file in self._sections.get(path, ()) for line in file.lines())
        return [(line.new, line.text) for line in lines if line.sign != without]

    def _head_lines(self, path: str) -> Numbered:
        content = self._head(path)
        if not content:
            return []
        return list(enumerate(content.decode(errors="backslashreplace").removesuffix("\n").split("\n"), 1))

    def _head(self, path: str) -> bytes | None:
        if path not in self._heads:
            self._heads[path] = self._tree.read(path) if self._tree else None
        return self._heads[path]


def _squeeze(text: str) -> str:
    return " ".join(visible(text).split())


def _readings(quote: str) -> Iterator[list[str]]:
    """The quote's lines as given, then without the diff's signs or an excerpt's numbers."""
    rows = [row for row in quote.split("\n") if not row.startswith("COUNCIL-MARK ")]
    for prefix in ("", r"^[-+]", r"^[> ]*\d+ \|"):
        lines = [_squeeze(re.sub(prefix, "", row)) for row in rows]
        if wanted := [line for line in lines if line]:
            yield wanted
